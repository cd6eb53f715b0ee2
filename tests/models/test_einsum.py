import numpy as np
import pytest
from harness import check, floats, integers, model, refusal


def einsum(equation, *shapes, element="float", **weights):
    inputs = ", ".join(f"{element}[{shape}] x{i}" for i, shape in enumerate(shapes))
    operands = ", ".join([f"x{i}" for i in range(len(shapes))] + list(weights))
    return model(f'({inputs}) => ({element}[] y) {{ y = Einsum<equation = "{equation}">({operands}) }}', **weights)


@pytest.mark.parametrize(
    ("equation", "declared", "shapes"),
    [
        ("bhid,bhjd->bhij", ["B,2,I,4", "B,2,J,4"], [(3, 2, 5, 4), (3, 2, 6, 4)]),
        ("bihd,bjhd->jbih", ["B,I,2,4", "B,J,2,4"], [(3, 5, 2, 4), (3, 6, 2, 4)]),
        ("ab,cd,bc,de", ["A,B", "C,D", "B,C", "D,E"], [(2, 3), (4, 5), (3, 4), (5, 6)]),
        ("abcd,cdef->feab", ["A,B,C,D", "C,D,E,F"], [(2, 3, 4, 5), (4, 5, 2, 3)]),
        ("...ij,...jk", ["A,1,I,4", "5,4,2"], [(2, 1, 3, 4), (5, 4, 2)]),
        ("ij,ij->i", ["I,1", "I,4"], [(3, 1), (3, 4)]),
        ("i,j", ["I", "J"], [(3,), (4,)]),
        ("i,i", ["I", "I"], [(3,), (3,)]),
        ("iji,j->i", ["I,J,I", "J"], [(3, 4, 3), (4,)]),
        ("iii", ["I,I,I"], [(4, 4, 4)]),
        ("aB", ["I,J"], [(2, 3)]),
        (" a b c , c -> b ", ["A,B,C", "C"], [(2, 3, 4), (4,)]),
    ],
)
def test_equations_with_open_sizes(equation, declared, shapes):
    feeds = {f"x{i}": floats(*shape, seed=i) for i, shape in enumerate(shapes)}
    check(einsum(equation, *declared), feeds, expected={"y": np.einsum(equation, *feeds.values())})


def test_integers_are_exact():
    feeds = {f"x{i}": integers(3, 3, low=10_000, high=20_000, seed=i) for i in range(2)}
    check(einsum("ij,jk", "3,3", "3,3", element="int64"), feeds)


def test_a_constant_operand_becomes_a_convolution():
    converted = check(einsum("bsd,hdk->bshk", "B,S,16", w=floats(4, 16, 8)))
    assert "Convolution" in converted.op_types
    assert "MatMul" not in converted.op_types


@pytest.mark.parametrize("equation", ["ij,jk", "i", "ij->k", "ij->ii", "i.j", "...i...", "ii"])
def test_a_bad_equation_is_refused(equation):
    refusal(einsum(equation, "2,3"), "invalid-graph")
