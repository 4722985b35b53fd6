"""Graphs of NetworkX and igraph, and the GraphML and GML files that NetworkX parses."""

import re
import warnings
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from gpunet.readers.headings import choose_weight, is_time
from gpunet.readers.reading import Reading, option, parsing, quoted
from gpunet.readers.records import Edges, distinct


def from_networkx(graph: Any, reading: Reading, names: list[str] | None = None) -> Edges:
    """The edges of a NetworkX graph of any class."""
    index = {node: at for at, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    defaults = graph.graph.get("edge_default", {})
    keys = dict.fromkeys([*defaults, *(key for *_, data in edges for key in data)])
    attributes = {str(k): [data.get(k, defaults.get(k)) for *_, data in edges] for k in keys}
    ends = [(index[source], index[target]) for source, target, _ in edges]
    return _edges(names or list(map(str, graph)), ends, attributes, graph.is_directed(), reading)


def from_igraph(graph: Any, reading: Reading) -> Edges:
    """The edges of an igraph graph, whose nodes are named by their `name` or their index."""
    names = graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount())
    attributes = {key: graph.es[key] for key in graph.es.attributes()}
    nodes = list(map(str, names))
    return _edges(nodes, graph.get_edgelist(), attributes, graph.is_directed(), reading)


def read_graphml(text: str, reading: Reading) -> Edges:
    """The edges of the one graph in a GraphML file."""
    from networkx.readwrite.graphml import GraphMLReader

    if "graphml.graphdrawing.org/xmlns" not in text[:10_000]:
        text = text.replace("<graphml", f'<graphml xmlns="{GraphMLReader.NS_GRAPHML}"', 1)
    # NetworkX warns of ports and of keys without a type, neither of which touches a weight.
    with parsing("GraphML"), warnings.catch_warnings(action="ignore"):
        graphs = list(GraphMLReader(force_multigraph=True)(string=text.lstrip()))
    if len(graphs) != 1:
        raise ValueError(f"the GraphML file holds {len(graphs)} graphs: save one graph in a file")
    # igraph and yEd number the nodes n0, n1, ... and keep their names in an attribute.
    generated = all(re.fullmatch(r"n\d+", node) for node in graphs[0])
    return from_networkx(graphs[0], reading, _names(graphs[0]) if generated else None)


def read_gml(text: str, reading: Reading) -> Edges:
    """The edges of the graph in a GML file."""
    import networkx as nx

    # NetworkX refuses repeated pairs unless told to expect them, and reads 1e-05 as 1.
    text = re.sub(r"\bmultigraph\s+\d", "", text, count=1)
    text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1)
    text = re.sub(
        r'("[^"]*")|(?<=\s)([-+]?\d+)(?=[eE][-+]?\d)', lambda m: m[1] or f"{m[2]}.0", text
    )
    with parsing("GML"):
        graph = nx.parse_gml(text, label=None)
    return from_networkx(graph, reading, _names(graph))


def _names(graph: Any) -> list[str] | None:
    """The nodes' names or labels, if each node has one of its own."""
    for key in "name", "label":
        names = [str(name) for _, name in graph.nodes(data=key, default="")]
        if len(set(names) - {""}) == len(graph):
            return names
    return None


def _edges(
    nodes: list[str],
    ends: Sequence[tuple[int, int]],
    attributes: Mapping[str, Sequence[Any]],
    directed: bool,
    reading: Reading,
) -> Edges:
    keys = list(attributes)
    numeric = [at for at, key in enumerate(keys) if any(map(_is_amount, attributes[key]))]
    chosen = choose_weight(keys, numeric, "attribute", reading)
    weights, weight = np.ones(len(ends)), None
    if chosen is not None:
        key = keys.pop(chosen)
        weight = f"attribute {key!r}"
        try:
            weights = np.array([None if x == "" else x for x in attributes[key]], float)
            weights = weights.reshape(len(ends))
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(
                f"{weight} is not always a number ({error}): correct it, "
                f"or give {option('weight', 'NAME')} or {option('weight', 'none')}"
            ) from error
    if keys:
        reading.ignored.append(f"attribute {quoted(keys)}")
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    return Edges(
        distinct(nodes), sources, targets, weights, weight, directed, any(map(is_time, keys))
    )


def _is_amount(value: object) -> bool:
    if isinstance(value, str):
        return re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", value) is not None
    return isinstance(value, Real) and not isinstance(value, bool)
