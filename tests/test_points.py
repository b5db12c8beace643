"""Point lists as people, spreadsheets and programs write them."""

import numpy as np
import pytest

from support import convert
from support.convert import npy

POINTS = [[10, 12], [1048.5, -0.25]]


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def read(data):
    return convert.read(as_bytes(data), "points").tolist()


FORMS = {
    "spaces": "10 12\n1048.5 -0.25\n",
    "aligned": "   10\t  12\n\n 1048.5   -.25",
    "aligned with tabs": "10\t\t12\n1048.5\t-.25\n",
    "commas": "10,12\r1048.5,-0.25,\r",
    "byte order mark": "\ufeff10, 12\r\n,\r\n1048.5, \u22120.25\r\n",
    "utf-16": "x\ty\r\n10\t12\r\n1048.5\t-0.25\r\n".encode("utf-16"),
    "windows-1252": "Größe 2\nx;y\n10;12\n1048,5;-0,25\n".encode("cp1252"),
    "decimal commas": "10\t12\n1048,5\t-0,25\n",
    "decimal commas and spaces": "10 12\n1048,5 -0,25\n",
    "declared separator": "sep=;\n10;12\n1.048,5;-0,25\n",
    "quotes and thousands": '"name","x","y"\n"a, ""b""","10","12"\nc,"1,048.5",-0.25\n',
    "titles": "Camera 2\n3 corners of the door\n2024-05-01 12:00\n10 12\n1048.5 -0.25\n",
    "comments": "# the x and y of points\n% more\n10,12 # nose\n// more\n1048.5,-0.25\n",
    "savetxt": "# y x\n1.2e+01 1.0e+01\n-2.5e-01 1.0485e+03\n",
    "imagej": " \tArea\tX\tY\n1\t0\t10\t12\n2\t0\t1048.5\t-0.25\n",
    "pandas": ",0,1\n0,10,12\n1,1048.5,-0.25\n",
    "r": '"x" "y"\n"1" 10 12\n"2" 1048.5 -0.25\n',
    "unnamed third column": "x\ty\n10\t12\t0.9\n1048.5\t-0.25\t0.8\n",
    "units": "id x (px) y (px)\n7 10 12\n8 1048.5 -0.25\n",
    "longer names": "#,centerY,pos_x\n1,12,10\n2,-0.25,1048.5\n",
    "rows and columns": "row,col\n12,10\n-0.25,1048.5\n",
    "second column on": ",10,12\n,1048.5,-0.25\n",
    "numpy print": "[[  10.     12.  ]\n [1048.5    -0.25]]\n",
    "tuples": "[\n(10, 12),\n(1048.5, -0.25),\n]\n",
    "joined files": "x,y\n10,12\nx,y\n1048.5,-0.25\n",
    "one frame": "frame\tx\ty\tsize\n3\t10\t12\t31\n3\t1048.5\t-0.25\t31\n",
    "npy": npy(np.array(POINTS)),
    "npy of opencv": npy(np.array(POINTS, "f4")[:, None]),
    "npy transposed": npy(np.array(POINTS).T.copy().T),
}

FAULTS = {
    "10 12\n3 4\n2O 5\n": "line 3: '2O' is not a number",
    "1O 12\n3 4\n": "line 1: '1O' is not a number",
    "about 10,12\n3,4\n": "line 1: 'about 10' is not a number",
    "about 10\t12\n3\t4\n": "line 1: 'about 10' is not a number",
    "10 12\n3\n": "line 2: y is missing",
    "x\ty\tq\n1\t2\t3\n1\t\t3\n": "line 3: y is missing",
    "#N/A,#N/A\n3,4\n": "line 1: '#N/A' is not a number",
    "x,y\nnan,nan\n3,4\n": "line 2: 'nan' is not a number",
    "1,234\t5\n": "line 1: '1,234' may be 1234 or 1.234",
    "1 210,5\t20\n1\t2\n": "line 1: '1 210,5' is not a number",
    "1e60 2\n": "line 1: (1e+60, 2) is not a position",
    "[(1, 2), (3, 4)]\n": "no line starts with two numbers",
    "id,left,top\n1,10,12\n": "line 1: the header does not show",
    "frame\tx\ty\n3\t10\t12\n4\t1\t2\n": "several frames",
    "some words\n": "no line starts with two numbers",
    "\n": "empty",
    "P5 1 1 255\n7": "PNM file, not a point list",
    "PK\3\4": ".xlsx",
    npy(np.zeros((2, 5))): "(2, 5)",
    npy(np.array([[1, 2], [np.nan, 3]])): "point 1",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert read(FORMS[form]) == POINTS


@pytest.mark.parametrize("data", ["frame\tx\ty\n", "x,y\n", "# x y\n", npy(np.zeros((0, 2)))])
def test_a_header_alone_is_an_empty_list(data):
    assert read(data) == []


@pytest.mark.parametrize(("data", "cause"), FAULTS.items(), ids=FAULTS.values())
def test_faults_name_the_line(data, cause):
    line = convert.refusal(as_bytes(data), "points")
    assert "stdin: " in line
    assert cause in line


@pytest.mark.parametrize("form", ["tsv", "csv", "npy"])
def test_any_floats_come_back_from_a_list(form):
    numbers = np.random.default_rng(1).integers(0, 1 << 32, 2000, "u4").view("f4")
    extremes = np.array([0, -0.0, np.finfo("f4").max, -1e-45, 1.234, 1234], "f4")
    points = np.concatenate([extremes, numbers[np.isfinite(numbers)][:1000]]).reshape(-1, 2)
    assert convert.read(convert.convert(npy(points), "points", form), "points").tobytes() == points.tobytes()
