"""NetworkX graphs, which are compared by their nodes, their edges and the attributes of these.

A student's graph stays in their process and keeps its methods. It is read only when it is compared.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np

from .containers import as_keys
from .instances import opened
from .kind import Comparison, Decoder, Encoder, Kind, Malformed, Style
from .values import is_instance
from .wording import count, first_few

# By whether a graph is directed, and whether two nodes may have several edges.
_CLASSES = {
    (False, False): "Graph",
    (True, False): "DiGraph",
    (False, True): "MultiGraph",
    (True, True): "MultiDiGraph",
}

Attributes = dict[Any, Any]


class Graphs(Kind):
    tags = ("graph",)

    def recognises(self, value: Any) -> bool:
        return is_instance(value, "networkx", "Graph")

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if encoder.keeps_objects:
            return encoder.as_object(value)
        encoder.allowance.items(len(value) + value.number_of_edges())
        place = {node: index for index, node in enumerate(value)}
        is_multi = value.is_multigraph()
        edges = list(value.edges(data=True, **({"keys": True} if is_multi else {})))
        keys: dict[Any, int] = {}
        key_places = [keys.setdefault(edge[2], len(keys)) for edge in edges if is_multi]
        parts = (
            list(value),
            np.array([place[node] for edge in edges for node in edge[:2]], dtype=int),
            [list(keys), key_places],
            np.array([place[node] for row in _neighbours(value) for node in row], dtype=int),
            _by_name(value.nodes.values()),
            _by_name(edge[-1] for edge in edges),
            value.graph,
        )
        return ["graph", value.is_directed(), is_multi, *encoder.each(parts)]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        networkx = import_module("networkx")
        match [*data[1:3], *decoder.each(data[3:])]:
            case [
                bool(is_directed),
                bool(is_multi),
                list(nodes),
                np.ndarray(ndim=1) as ends,
                [list(keys), list(key_places)],
                np.ndarray(ndim=1) as order,
                dict(of_nodes),
                dict(of_edges),
                dict(of_graph),
            ]:
                decoder.allowance.items(len(nodes) + len(ends) // 2)
                nodes, keys = as_keys(nodes), as_keys(keys)
                graph = getattr(networkx, _CLASSES[is_directed, is_multi])()
                graph.graph.update(of_graph)
                graph.add_nodes_from(zip(nodes, _by_item(of_nodes, len(nodes)), strict=True))
                columns = [[nodes[index] for index in ends[end::2].tolist()] for end in (0, 1)]
                columns += [[keys[index] for index in key_places]] if is_multi else []
                graph.add_edges_from(zip(*columns, _by_item(of_edges, len(ends) // 2), strict=True))
                _put_in_order(graph, [nodes[index] for index in order.tolist()])
                return graph
        raise Malformed("a broken graph")

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        if not self.recognises(value := opened(value)):
            return "Give a NetworkX graph."
        if value.is_directed() != expected.is_directed():
            return f"Give {'a directed' if expected.is_directed() else 'an undirected'} graph."
        if extra := [node for node in value if node not in expected]:
            return f"It should have no node {compare.show(extra[0])}."
        if len(value) < len(expected):
            return f"It lacks {count(len(expected) - len(value), 'node')}."
        for start, end in value.edges():
            if value.number_of_edges(start, end) > expected.number_of_edges(start, end):
                return f"It has an edge too many {_between(start, end, value, compare)}."
        if lacking := expected.number_of_edges() - value.number_of_edges():
            return f"It lacks {count(lacking, 'edge')}."
        for node, wanted in expected.nodes.items():
            if found := _difference_in_attributes(value.nodes[node], wanted, compare):
                return f"Its node {compare.show(node)} {found}"
        for start, end in dict.fromkeys(expected.edges()):
            given, right = (_edges(graph, start, end) for graph in (value, expected))
            if found := _difference_in_parallels(given, right, compare):
                return f"Its edge {_between(start, end, value, compare)} {found}"
        return None

    def show(self, value: Any, style: Style) -> str:
        edges = first_few(map(style.part, value.edges()), value.number_of_edges())
        having = f"the edges {edges}" if edges else "no edges"
        return f"a {type(value).__name__} with {count(len(value), 'node')} and {having}"


def _neighbours(graph: Any) -> list[Any]:
    """Each node's own dictionary of neighbours, whose order NetworkX has no public way to set."""
    sides = (graph._succ, graph._pred) if graph.is_directed() else (graph._adj,)
    return [side[node] for side in sides for node in graph]


def _put_in_order(graph: Any, order: list[Any]) -> None:
    """A search visits neighbours in their order, so a copy must keep it to give the same result."""
    start = 0
    for row in _neighbours(graph):
        for node in order[start : start + len(row)]:
            row[node] = row.pop(node)
        start += len(row)


def _by_name(items: Iterable[Attributes]) -> dict[Any, tuple[list[int], list[Any]]]:
    """For each attribute, the places of the items that have it and its values, which pack well."""
    columns: dict[Any, tuple[list[int], list[Any]]] = {}
    for place, attributes in enumerate(items):
        for name, value in attributes.items():
            places, values = columns.setdefault(name, ([], []))
            places.append(place)
            values.append(value)
    return columns


def _by_item(columns: dict[Any, Any], length: int) -> list[Attributes]:
    items: list[Attributes] = [{} for _ in range(length)]
    for name, (places, values) in columns.items():
        for place, value in zip(places, values, strict=True):
            items[place][name] = value
    return items


def _edges(graph: Any, start: Any, end: Any) -> list[Attributes]:
    found = graph.get_edge_data(start, end)
    return list(found.values()) if graph.is_multigraph() else [found]


def _between(start: Any, end: Any, graph: Any, compare: Comparison) -> str:
    words = "from {} to {}" if graph.is_directed() else "between {} and {}"
    return words.format(compare.show(start), compare.show(end))


def _difference_in_parallels(
    given: list[Attributes], right: list[Attributes], compare: Comparison
) -> str | None:
    """The edges between two nodes may come in any order. Those that ask for most choose first."""
    for wanted in sorted(right, key=len, reverse=True):
        for place, attributes in enumerate(given):
            if not (found := _difference_in_attributes(attributes, wanted, compare)):
                del given[place]
                break
        else:
            return found
    return None


def _difference_in_attributes(
    given: Attributes, wanted: Attributes, compare: Comparison
) -> str | None:
    for name, right in wanted.items():
        if name not in given:
            return f"lacks the attribute {compare.show(name)}."
        if found := compare(given[name], right):
            return f"has {compare.show(given[name])} for {compare.show(name)}. {found}"
    return None


KIND = Graphs()
