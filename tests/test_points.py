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
    "pandas": ",x,y\n0,10,12\n1,1048.5,-0.25\n",
    "pandas with tabs": "x\ty\n0\t10\t12\n1\t1048.5\t-0.25\n",
    "two columns of any name": "left,top\n10,12\n1048.5,-0.25\n",
    "three columns and no header": "10 12 0.9\n1048.5 -0.25 0.8\n",
    "remarks between spaces": "# picked\n10 12 # the nose\n1048.5 -0.25\t% an ear\n",
    "commas and spaces": "10, 12, #1\n1048.5, -0.25, #2\n",
    "a remark under a header": "# y x\n12 10 # the nose\n-0.25 1048.5\n",
    "colours": "id colour x y\n7 #f00 10 12\n8 #0f0 1048.5 -0.25\n",
    "thousands that a later row explains": "10,000\t12\n1.048,5\t-0,25\n",
    "pasted from markdown": "```\n10,12\n1048.5,-0.25\n```\n",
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
    "1,234\t5\n": "line 1: '1,234' is not clear: its comma may mark decimals or thousands",
    "1.096\t5\n48,125\t5\n": "line 2: '48,125' is not clear",
    "1,5\t5\n2.5\t5\n": "line 2: '2.5' is not a number with the decimal mark of the others",
    "1 210,5\t20\n1\t2\n": "line 1: '1 210,5' is not a number",
    "1e60 2\n": "line 1: '1e60' is not a number that a float holds",
    "[(1, 2), (3, 4)]\n": "no line starts with two numbers",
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


@pytest.mark.parametrize(
    "data",
    [
        "label,centroid-0,centroid-1\n1,12,10\n",
        "left,top,score\n10,12,0.9\n",
        "label left top\n1 10 12\n",
        "# label left top\n1 10 12\n",
        "# id x y\n1,10,12\n",
        ",0,1\n0,10,12\n",
        "\t0\t1\n0\t10\t12\n",
        ",0,1,2\n0,7,10,12\n",
        "left\ttop\n0\t10\t12\n",
        "id,x\n1,10\n",
        "a,b,c\n" + "1,2\n" * 2000 + "1,2,3\n",
    ],
    ids=range(11),
)
def test_a_header_that_does_not_name_x_and_y(data):
    line = convert.refusal(data.encode(), "points")
    assert "stdin: line 1: the header does not show which columns are x and y; name them so" in line


def test_a_comma_before_a_space_is_no_decimal_mark():
    assert read("292, 174.125, #1\n") == [[292, 174.125]]


def test_another_column_may_show_the_decimal_mark():
    assert read("x\ty\tscore\n10,125\t12,250\t0,5\n") == [[10.125, 12.25]]


@pytest.mark.parametrize("form", ["tsv", "csv", "npy"])
def test_any_floats_come_back_from_a_list(form):
    numbers = np.random.default_rng(1).integers(0, 1 << 32, 2000, "u4").view("f4")
    extremes = np.array([0, -0.0, np.finfo("f4").max, -1e-45, 1.234, 1234], "f4")
    points = np.concatenate([extremes, numbers[np.isfinite(numbers)][:1000]]).reshape(-1, 2)
    assert convert.read(convert.convert(npy(points), "points", form), "points").tobytes() == points.tobytes()
