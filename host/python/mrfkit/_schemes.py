"""Which labels may follow which, in the schemes for chunks."""

import re
from collections.abc import Sequence


def scheme_rules(labels: Sequence[str]) -> tuple[list[list[bool]], list[bool], list[bool]]:
    """For BIO, BIOES or BILOU: whether each transition is allowed, each first label, and each last one.

    A label with no such prefix lies outside all chunks, as O does.
    """
    matches = [re.fullmatch(r"([BIMELSU])(?:[-_](.*))?", str(label), re.IGNORECASE) for label in labels]
    parts = [(match[1].upper(), match[2] or "") if match else ("O", "") for match in matches]
    if all(prefix == "O" for prefix, _ in parts):
        raise ValueError("no label starts with B-, I-, E-, L-, S- or U-")
    goes_on = [prefix in "IMEL" for prefix, _ in parts]
    for label, (_, kind), needs_a_start in zip(labels, parts, goes_on, strict=True):
        if needs_a_start and ("B", kind) not in parts:
            raise ValueError(f'"{label}" could never be reached, since no label begins its chunk with B')
    marks_ends = any(prefix in "ELSU" for prefix, _ in parts)
    may_end = [not (marks_ends and prefix in "BIM") for prefix, _ in parts]
    transitions = [
        [
            prefix in "BIM" and kind == other if continues else ends
            for (_, other), continues in zip(parts, goes_on, strict=True)
        ]
        for (prefix, kind), ends in zip(parts, may_end, strict=True)
    ]
    return transitions, [not continues for continues in goes_on], may_end
