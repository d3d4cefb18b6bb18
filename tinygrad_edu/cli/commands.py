"""Reading the command line, and the commands that are only a few lines."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tinygrad_edu import deploy, viz
from tinygrad_edu.cli import learn
from tinygrad_edu.cli.demo import run_demo
from tinygrad_edu.cli.learn_arguments import add_learn_commands
from tinygrad_edu.cli.notebooks import write_notebooks
from tinygrad_edu.loading import load
from tinygrad_edu.playgrounds.server import USUAL_PORT, playground
from tinygrad_edu.playgrounds.static_site import build_site
from tinygrad_edu.support.printing import printable
from tinygrad_edu.support.text import command_line
from tinygrad_edu.viz.formula import evaluate, read_values
from tinygrad_edu.viz.graphs.notation import figure


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["draw"]:  # a leading space keeps the formula -x**2 from being read as an option
        words = [f" {w}" if w.startswith("-") and w != "-h" and not w.startswith("--") else w for w in words]
    options = _parser().parse_args(words)
    try:
        if options.command == "demo":
            run_demo(options.out)
        elif options.command == "draw":
            _draw(options)
        elif options.command == "learn":
            learn.run(options)
        elif options.command == "notebooks":
            write_notebooks(options.folder)
        elif options.command == "playground" and options.build:
            _build_playground(options.build.expanduser())
        elif options.command == "playground":
            playground(port=options.port, open_browser=options.open_browser, background=False)
        else:
            deploy.serve(load(options.model), options.host, options.port)
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"tinygrad-edu: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tinygrad-edu", description="A readable autograd framework on NumPy.")
    commands = parser.add_subparsers(dest="command", required=True)

    demo = commands.add_parser("demo", help="train a network on handwritten digits, and draw it")
    demo.add_argument(
        "--out", metavar="DIR", type=Path, default="output", help="where the pictures go (output)"
    )

    add_learn_commands(commands.add_parser("learn", help="do the exercises, and have them checked"))

    notebooks = commands.add_parser("notebooks", help="write the course's lessons as Jupyter notebooks")
    notebooks.add_argument(
        "folder", metavar="DIR", type=Path, nargs="?", default="my-lessons", help="where they go (my-lessons)"
    )

    play = commands.add_parser("playground", help="train networks live, in your browser")
    how = play.add_mutually_exclusive_group()
    how.add_argument("--port", type=int, help=f"({USUAL_PORT}, or another if that is taken)")
    how.add_argument(
        "--build", metavar="DIR", type=Path, help="write it as a static site, which needs no Python to visit"
    )
    play.add_argument(
        "--no-browser", dest="open_browser", action="store_false", help="only print the address"
    )

    draw = commands.add_parser("draw", help="explain and draw the derivatives of a formula")
    draw.add_argument("formula", help='such as "0.5*(w*x+b-y)**2"')
    draw.add_argument(
        "values", metavar="NAME=VALUE", nargs="*", help="the first one's derivative is explained"
    )
    draw.add_argument(
        "--out",
        metavar="FILE",
        type=Path,
        help="a picture (.svg, .png, .pdf, .dot), a page (.html) or a program (.py); graph.svg by default",
    )
    draw.add_argument("--direction", choices=["right", "down"], help="the way in which the picture runs")
    draw.add_argument("--size", nargs=2, type=float, metavar=("WIDTH", "HEIGHT"), help="to fit, in inches")
    draw.add_argument("--dpi", type=float, help="pixels to an inch, for a .png (110)")
    draw.add_argument("--blank", choices=["gradients", "all"], help="make a worksheet, with these left out")
    draw.add_argument(
        "--slides", action="store_true", help="write a .pdf with a slide for each step (steps.pdf)"
    )

    serve = commands.add_parser("serve", help="answer predictions over HTTP")
    serve.add_argument("model", metavar="MODEL", help="a file written by model.save()")
    serve.add_argument("--host", default="127.0.0.1", help="(127.0.0.1, which only this machine can reach)")
    serve.add_argument("--port", type=int, default=8000, help="(8000)")
    return parser


def _build_playground(folder: Path) -> None:
    build_site(folder)
    command = command_line(["python", "-m", "http.server", "--bind", "127.0.0.1", "--directory", str(folder)])
    print(printable(f"The playground is built. Put {folder} on any web host, or try it with:\n    {command}"))


def _draw(options: argparse.Namespace) -> None:
    inputs, out = read_values(options.values), options.out
    out = out or Path("steps.pdf" if options.slides else "graph.svg")
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # the picture marks a NaN
        result = evaluate(options.formula, inputs)
        result.backward(retain_graph=True)
    if out.suffix == ".py":
        viz.to_python(result).save(out)
    else:
        picture = viz.draw(result, direction=options.direction, size=options.size, blank=options.blank)
        picture.save_slides(out) if options.slides else picture.save(out, options.dpi)
    print(viz.explain(result, next(iter(inputs.values()))))
    slopes = (f"∂{result.name}/∂{x.name} = {figure(x.grad)}" for x in inputs.values())
    print(printable(f"\nAll the derivatives: {', '.join(slopes)}\nWrote {out}"))
