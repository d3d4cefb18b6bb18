"""From a raw table to the server's answer, and to its form in a real browser."""

import json
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.tables.forms import network, trained
from tinygrad_edu import deploy, evaluation, nn, trees

pytest.importorskip("uvicorn")
HEART = Path(__file__).parents[3] / "shared/data/heart_cleveland.csv"


def ask(url, *instances):
    with urllib.request.urlopen(f"{url}/predict", json.dumps({"instances": instances}).encode()) as response:
        return json.load(response)


def real_table(name):
    pd = pytest.importorskip("pandas")
    if name == "penguins":
        X, y = tg.data.load_penguins()
        return pd.DataFrame(X), y
    if not HEART.exists():
        pytest.skip("needs the heart disease table")
    table = pd.read_csv(HEART, header=None, na_values="?")
    return table.iloc[:, :-1], np.where(table[13] > 0, "ill", "well")


@pytest.mark.parametrize("name", ["penguins", "heart"])
def test_from_a_table_to_another_process(name, tmp_path):
    X, y = real_table(name)
    classes = sorted(set(y))
    for make, options in (
        (lambda: network(len(classes)), {"epochs": 5, "verbose": 0}),
        (trees.RandomForestClassifier, {}),
    ):
        assert evaluation.cross_validate(make, X, y, stratify=True, fit_options=options).mean < 0.25
        (model := make()).fit(X, y, **options)
        model.save(tmp_path / "model")
        gappy = X[X.isna().any(axis=1)]
        command = [sys.executable, "-m", "tinygrad_edu", "serve", tmp_path / "model", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split(" on ")[1].split()[0]
                answer = ask(url, *json.loads(gappy.iloc[:, ::-1].to_json(orient="records")))
            finally:
                server.terminate()
        assert_allclose(answer["probabilities"], model.predict_proba(gappy), atol=1e-6)
        assert answer["class_names"] == classes
        assert answer["classes"] == [classes[k] for k in np.argmax(answer["probabilities"], 1)]


def test_predictions_stay_the_outputs_and_a_warning_goes_to_the_client():
    X, y = tg.data.load_penguins()
    model = trained(X, y)
    with deploy.serve(model, port=0, background=True) as server:
        answer = ask(server.url, X[0].tolist())
        assert_allclose(answer["predictions"], model.predict(X[:1]))
        assert "warnings" not in answer
        (warning,) = ask(server.url, ["dream", *X[0].tolist()[1:]])["warnings"]
        assert "knows 'Dream'" in warning


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        page, trouble = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        yield page
        assert trouble == []


def submit(page, *cells):
    for box, cell in zip(page.locator("input, textarea").all(), cells, strict=True):
        box.fill(cell)
    page.evaluate("document.getElementById('answer').replaceChildren()")
    page.get_by_role("button").click()
    return page.locator("#answer > div").inner_text()


def test_the_form_asks_about_one_row_and_keeps_text_as_text(page):
    odd = "</script><b>x</b>"
    X, y = {odd: [odd, "plain"] * 20, "kg": [1.5, 9, None, 8] * 10}, [odd, "other"] * 20
    model = trained(X, y, network(1, nn.BinaryCrossentropy), epochs=20)
    with deploy.serve(model, port=0, background=True) as server:
        page.goto(server.url)
        assert page.locator("label span").all_inner_texts() == [odd, "kg"]
        shown = submit(page, odd, "")
        assert shown.startswith(odd)
        assert f"{100 * model.predict_proba([[odd, None]])[0, 0]:.1f} %" in shown
        assert page.locator("b").count() == 0
        assert "'kg' held numbers" in submit(page, "plain", "1,5")
        assert "knows 'plain'" in submit(page, "Plain", "9")
        assert 'never held "new"' in submit(page, "new", "9")
        assert "Every box is empty" in submit(page, "", "")


@pytest.mark.parametrize(("shape", "cells"), [((2,), ["1", "2.5"]), ((2, 1), ["[[1], [2.5]]"])])
def test_the_form_for_a_network_of_plain_numbers(page, shape, cells):
    model = tg.Sequential([nn.Input(shape), nn.Flatten(), nn.Dense(1, kernel_initializer="ones")])
    with deploy.serve(model, port=0, background=True) as server:
        page.goto(server.url)
        assert submit(page, *cells).split()[0] == "3.5"
