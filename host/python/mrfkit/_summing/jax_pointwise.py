"""JAX's functions that work element by element, for arrays of any shape."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from mrfkit._summing.framework import Array, Function
from mrfkit._summing.graph import Operation

_PRIMITIVES = """
    abs acos acosh add add_any and asin asinh atan atan2 atanh bessel_i0e bessel_i1e cbrt ceil clamp clz complex conj
    convert_element_type copy cos cosh digamma div eq eq_to erf erf_inv erfc exp exp2 expm1 floor fma ge gt igamma
    igamma_grad_a igammac imag integer_pow is_finite le le_to lgamma log log1p log2 logistic lt lt_to max min mul ne neg
    nextafter not one_minus_square or polygamma polynomial population_count pow real reduce_precision
    regularized_incomplete_beta rem round rsqrt select_n shift_left shift_right_arithmetic shift_right_logical sign sin
    sinh sqrt square stage stop_gradient sub tan tanh xor zeta
""".split()  # noqa: SIM905
_KINDS = {"add": "add", "add_any": "add", "sub": "linear", "neg": "linear", "mul": "multiply", "div": "divide"}


def operation_of(equation: JaxprEqn) -> Operation | None:
    function = _pointwise(equation)
    return None if function is None else Operation(function, _kind(equation))


def _kind(equation: JaxprEqn) -> Any:
    name, given, made = equation.primitive.name, equation.invars[0].aval.dtype, equation.outvars[0].aval.dtype
    is_float = jnp.issubdtype(made, jnp.floating)
    is_exact = is_float or (jnp.issubdtype(made, jnp.signedinteger) and made.itemsize >= 4)  # Others wrap around.
    if name == "convert_element_type" and (is_float or (is_exact and not jnp.issubdtype(given, jnp.inexact))):
        return "linear"
    if name == "select_n":
        return "select"
    return _KINDS.get(name, "other") if is_float or (is_exact and name != "div") else "other"


def _pointwise(equation: JaxprEqn) -> Function | None:
    name, parameters = equation.primitive.name, equation.params
    if name in _PRIMITIVES:
        return lambda *operands: equation.primitive.bind(*jnp.broadcast_arrays(*operands), **parameters)
    if name == "custom_jvp_call" and len(equation.outvars) == 1:
        return _with_own_derivative(equation)
    return None


def _of_jaxpr(closed: ClosedJaxpr) -> Function | None:
    """It gives a list."""
    steps = []
    for equation in closed.jaxpr.eqns:
        name, parameters = equation.primitive.name, equation.params
        if name == "jit":
            function = _of_jaxpr(parameters["jaxpr"])
        elif name in ("broadcast_in_dim", "reshape"):
            function = (lambda x: x) if _only_broadcasts(equation) else None
        else:
            function = _pointwise(equation)
        if function is None:
            return None
        steps.append((equation, function))
    if any(jnp.ndim(constant) > 0 for constant in closed.consts):
        return None

    def evaluate(*operands: Array) -> list[Array]:
        values = dict(zip([*closed.jaxpr.constvars, *closed.jaxpr.invars], [*closed.consts, *operands], strict=True))

        def read(atom: Any) -> Array:
            return jnp.asarray(atom.val, atom.aval.dtype) if isinstance(atom, Literal) else values[atom]

        for equation, function in steps:
            results = jax.tree.leaves(function(*map(read, equation.invars)))
            values.update(zip(equation.outvars, results, strict=True))
        return [read(atom) for atom in closed.jaxpr.outvars]

    return evaluate


def _only_broadcasts(equation: JaxprEqn) -> bool:
    """As numpy would, by the last axes."""
    given, made = equation.invars[0].aval.shape, equation.outvars[0].aval.shape
    last = range(len(made) - len(given), len(made))
    if equation.primitive.name == "reshape":
        return equation.params["dimensions"] is None and made == (1,) * last.start + given
    return tuple(equation.params["broadcast_dimensions"]) == tuple(last)


def _with_own_derivative(equation: JaxprEqn) -> Function | None:
    """Such as xlogy or softplus, whose plain derivatives are wrong at some points."""
    value = _of_jaxpr(equation.params["call_jaxpr"])
    if value is None:
        return None
    types = [jax.ShapeDtypeStruct(atom.aval.shape, atom.aval.dtype) for atom in equation.invars]
    moving = [slot for slot, own in enumerate(types) if jnp.issubdtype(own.dtype, jnp.inexact)]

    def derivative(operands: list[Array], tangents: list[Array]) -> Array:
        def moved(*new: Array) -> Array:
            return bound(equation)(*(dict(enumerate(operands)) | dict(zip(moving, new, strict=True))).values())[0]

        return jax.jvp(moved, [operands[slot] for slot in moving], tangents)[1]

    def rule(operands: list[Array], tangents: list[Array]) -> tuple[Array, Array]:
        slope = _of_jaxpr(jax.make_jaxpr(derivative)(types, [types[slot] for slot in moving]))
        if slope is None:
            raise NotImplementedError("a custom derivative of an elementwise function is not elementwise")
        result: Array = function(*operands)
        return result, jnp.broadcast_to(slope(*operands, *(tangents[slot] for slot in moving))[0], result.shape)

    function: Any = jax.custom_jvp(lambda *operands: jnp.broadcast_arrays(value(*operands)[0], *operands)[0])
    function.defjvp(rule)
    return lambda *operands: function(*jnp.broadcast_arrays(*operands))


def bound(equation: JaxprEqn) -> Function:
    """The equation as a function of arrays of its own shapes. It gives a list."""
    primitive = equation.primitive

    def function(*operands: Array) -> list[Array]:
        results = primitive.bind(*operands, **primitive.get_bind_params(equation.params))
        return list(results) if primitive.multiple_results else [results]

    return function
