"""The SVG files of `starling fit --plot`, as another program draws them."""

import shutil
import subprocess

import matplotlib.image
import numpy as np
import pytest


def test_rsvg_draws_both_bands_markers_in_colour_on_white(starling, tmp_path):
    if not shutil.which("rsvg-convert"):
        pytest.skip("needs rsvg-convert")
    (tmp_path / "a.csv").write_text("mjd,band,mag,magerr\n60000,g,19,0.001\n60001,r,18,0.001\n")
    starling("fit", "a.csv", "--device", "cpu", "-o", "b.csv", "--plot", ".", cwd=tmp_path)
    subprocess.run(["rsvg-convert", "a.svg", "-o", "a.png"], cwd=tmp_path, check=True)
    frame = (255 * matplotlib.image.imread(tmp_path / "a.png")[85:525, 80:770, :3]).round()
    assert (frame == 255).all(axis=2).mean() > 0.5  # the forecast's band is tinted
    for colour in ((0x00, 0x99, 0x73), (0xE8, 0x54, 0x1C)):
        assert (np.abs(frame - colour) < 3).all(axis=2).sum() >= 14
