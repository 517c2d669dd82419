"""The Ops under Numba. Each leaves the compiled code for one call into the library."""

from typing import Any

import numba
from pytensor.link.numba.dispatch.basic import numba_funcify

from mrfkit._pytensor import NetworkOp


@numba_funcify.register(NetworkOp)
def _network_op(op: NetworkOp, node: Any, **_: Any) -> Any:
    types = [numba.types.Array(numba.float64, output.ndim, "C") for output in node.outputs]
    result_type = numba.types.Tuple(types) if len(types) > 1 else types[0]

    def perform(inputs: Any) -> Any:
        outputs: list[list[Any]] = [[None] for _ in types]
        op.perform(node, list(inputs), outputs)
        return tuple(output[0] for output in outputs) if len(types) > 1 else outputs[0][0]

    @numba.njit
    def call(*inputs: Any) -> Any:
        with numba.objmode(result=result_type):
            result = perform(inputs)
        return result

    return call
