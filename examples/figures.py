"""What the examples share: their two arguments, and how a figure is saved."""

import argparse
from pathlib import Path

from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image


def arguments(description, file_name):
    """The path of the UCI file, and the folder for the pictures."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=layout)
    parser.add_argument("data", type=Path, help=f"the path of {file_name}")
    parser.add_argument("folder", type=Path, help="where to write the pictures")
    given = parser.parse_args()
    if not given.data.is_file():
        parser.error(f"{given.data} is not a file; expected the path of {file_name}")
    given.folder.mkdir(parents=True, exist_ok=True)
    return given.data, given.folder


def panels(count, width=4.8, height=3.8):
    """Axes side by side in a new figure."""
    return pyplot.subplots(1, count, figsize=(count * width, height), layout="constrained")[1]


def save(path):
    """Write the current figure, with a palette that keeps the file small, and close it."""
    canvas = FigureCanvasAgg(pyplot.gcf())
    canvas.figure.set_dpi(100)
    canvas.draw()
    picture = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path)
    pyplot.close("all")
    print(path)
