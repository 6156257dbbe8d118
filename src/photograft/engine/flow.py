"""Branches and loops as tasks.

Which branch is taken and how many turns a loop has depend on values, yet keys are known before any
value. So the key of such a task covers all that it might do, and it chooses when it is run.
"""

from collections.abc import Mapping
from dataclasses import replace

from photograft.engine.declare import FunctionType
from photograft.engine.graph import Graph, Node
from photograft.engine.ports import TURN
from photograft.engine.task import Task, key_of

COUNT = "turns"
"""The output that says how many turns a loop has, on the node that begins it."""


def only_if(node: str, condition: Task, wanted: bool, branch: Task) -> Task:
    """The branch's value if the condition is as wanted. Otherwise None, and it does not run."""
    return Task(
        key_of("only if", condition.key, str(wanted), branch.key),
        node,
        lambda condition, branch: branch if bool(condition) is wanted else None,
        {"condition": condition},
        branches={"branch": branch},
        loops=branch.loops,
    )


def turn(flat: Graph, loop: str) -> Task:
    """The number of a loop's turn."""
    shown = shown_turn(flat[loop])
    return Task(key_of("turn", loop, str(shown)), loop, lambda: shown, loops=frozenset([loop]))


def shown_turn(beginning: Node) -> int:
    """The turn that a node in a loop has when it is looked at by itself."""
    return int(beginning.setting(beginning.type.input_for(TURN.name) or ""))


def for_each(node: str, loop: str, count: Task, body: Task) -> Task:
    """The body's value in each turn of a loop, as a list."""

    def unroll(count: int, body: Task) -> Task:
        return Task.gathering(node, [in_turn(body, loop, n + 1) for n in range(count)])

    key, loops = key_of("for each", loop, count.key, body.key), body.loops - {loop}
    return Task(key, node, unroll, {"count": count}, branches={"body": body}, loops=loops)


def loops_around(flat: Graph) -> dict[str, tuple[str, ...]]:
    """For each node that runs once for each turn, its loops from the outermost to the innermost."""
    depth = {name: len(flat.upstream(name)) for name in flat.nodes if _begins_loop(flat, name)}
    around: dict[str, tuple[str, ...]] = {}
    for last in flat.nodes if depth else ():
        for name in flat.upstream(last, known=around):
            loops = {loop for source in flat[name].sources for loop in around[source]}
            loops -= {loop_ended_by(flat[name], around)}
            loops |= {name} & depth.keys()
            around[name] = tuple(sorted(loops, key=lambda loop: (depth[loop], loop)))
    return {name: loops for name, loops in around.items() if loops}


def loop_ended_by(node: Node, around: Mapping[str, tuple[str, ...]]) -> str | None:
    """The innermost loop among those that feed a node's `ForEach` inputs."""
    ports = (name for name, port in node.type.inputs.items() if port.for_each)
    fed = (around.get(node.wires[port].node, ()) for port in ports if port in node.wires)
    loops = max(fed, key=len, default=())
    return loops[-1] if loops else None


def _begins_loop(flat: Graph, name: str) -> bool:
    node = flat[name]
    port = node.type.input_for(TURN.name) if isinstance(node.type, FunctionType) else None
    return bool(port and port not in node.wires and not node.bypassed)


def in_turn(body: Task, loop: str, number: int) -> Task:
    """A copy of all in a task that depends on a loop's turn. The rest is shared between turns."""
    copies: dict[str, Task] = {}
    pending = [body] if loop in body.loops else []
    while pending:
        task = pending[-1]
        sources = (*task.inputs.values(), *task.branches.values())
        if waiting := [s for s in sources if loop in s.loops and s.key not in copies]:
            pending += waiting
            continue
        copies[pending.pop().key] = replace(
            task,
            key=key_of(task.key, loop, str(number)),
            run=task.run if sources else lambda: number,
            inputs={name: copies.get(s.key, s) for name, s in task.inputs.items()},
            branches={name: copies.get(s.key, s) for name, s in task.branches.items()},
            loops=task.loops - {loop},
        )
    return copies.get(body.key, body)
