import json

import pytest

from tinygrad_edu.playgrounds.engine import Engine
from tinygrad_edu.playgrounds.own_table import read_table


def strictly(text):
    """As a browser reads JSON."""
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


class Page:
    """Talks to an engine as the page does."""

    def __init__(self, *data):
        self.engine = Engine(read_table(*data) if data else None)

    def reply(self, ask, **details):
        return strictly(self.engine.answer(json.dumps({"ask": ask, **details})))

    def ask(self, ask, **details):
        answer = self.reply(ask, **details)
        assert "error" not in answer, answer["error"]
        return answer

    def start(self, **settings):
        return self.ask("start", settings={name: str(value) for name, value in settings.items()})

    def train(self, epochs):
        return [self.ask("train") for _ in range(epochs)][-1]

    @property
    def run(self):
        return self.engine._sessions[""]._run


@pytest.fixture
def page():
    return Page()


@pytest.fixture
def page_of():
    return Page
