"""The process in which a learner's files run. It answers each line of JSON with another."""

import contextlib
import dataclasses
import faulthandler
import gc
import io
import json
import os
import sys
from pathlib import Path
from typing import Any

from tinygrad_edu.exercises.catalogue import find
from tinygrad_edu.exercises.checker import check_file, run_milestone
from tinygrad_edu.exercises.finding import Finding
from tinygrad_edu.support.files import write_file
from tinygrad_edu.viz.picture import Picture


def serve(folder: Path, megabytes: int) -> None:
    # The learner's code gets none of the real streams, so it can neither read a request nor garble an answer.
    requests, answers, last_words = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"), os.dup(2)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    if sys.platform == "linux":  # the only system that enforces it
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)

    for line in requests:
        request = json.loads(line)
        exercise, job = find(request["exercise"]), run_milestone if request["milestone"] else check_file
        # This alarm rings even inside a loop in C. It writes down where the code was, and ends the process.
        faulthandler.dump_traceback_later(request["seconds"], exit=True, file=last_words)
        finding = job(exercise, folder, request["unfinished"], request["seed"])
        faulthandler.cancel_dump_traceback_later()
        if request["pictures"]:
            stem = Path(request["pictures"], exercise.module)
            with contextlib.suppress(OSError):  # a picture of a mistake must not outlive the mistake
                stem.with_suffix(".svg").unlink()
            if finding.picture:
                finding.message += "\n\n" + _save(finding.picture, stem)
        print(json.dumps(_without_picture(finding)), file=answers, flush=True)
        gc.collect()  # so that one exercise's memory is not counted against the next


def _without_picture(finding: Finding) -> dict[str, Any]:
    return vars(dataclasses.replace(finding, picture=None))


def _save(draw: Any, stem: Path) -> str:
    try:
        picture = draw()
        if isinstance(picture, Picture):
            picture.save(path := stem.with_suffix(".svg"))
        else:
            picture.savefig(png := io.BytesIO(), dpi=130)
            write_file(path := stem.with_suffix(".png"), png.getvalue())
    except Exception as error:  # the verdict matters more than its picture
        return f"There is no picture, because: {error}"
    return f"Open this picture: {path}"


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]))
