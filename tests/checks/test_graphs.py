"""NetworkX graphs as answers and as arguments, and the collections that come from them."""

import json

import networkx as nx
import pytest

from checks.answers import cases, verdict
from ottermark.auditing.probes.readings import read
from ottermark.checks.kinds.kind import Malformed
from ottermark.checks.limits import TooLarge
from ottermark.checks.wire.codec import Decoder, Encoder

DATA = """
import networkx as nx
ROADS = [("a", "b", {"km": 1.5}), ("b", "c", {"km": 2 / 3}), ("d", "e", {"km": 4})]
def roads(kind=nx.Graph): return kind(ROADS)
def parallel(*lengths): return nx.MultiGraph([(0, 1, {"km": km}) for km in lengths])
def tangled(): return nx.Graph([(0, 1), (2, 3), (3, 4), (1, 3), (0, 4)])
"""
WAYS = {
    "expect(a).close_to(roads())": (
        [
            "a = nx.Graph([(v, u, d) for u, v, d in ROADS[::-1]])",
            "a = roads(nx.MultiGraph)",
            "a = roads(); a['b']['c'].update(km=0.667, colour=object())",
            "a = roads(); a.add_node('z'); a = a.subgraph('abcde')",
            "class Mine(nx.Graph): pass\na = Mine(ROADS)",
        ],
        [
            "a = roads(nx.DiGraph)",
            "a = nx.Graph([edge[:2] for edge in ROADS])",
            "a = roads(); a['b']['c']['km'] = 0.7",
            "a = roads(); a.add_node('z')",
            "a = roads(); a.remove_node('a')",
            "a = roads(); a.remove_edge('a', 'b')",
            "a = roads(); a.remove_edge('a', 'b'); a.add_edge('a', 'c', km=1.5)",
            "a = nx.MultiGraph(ROADS + ROADS[:1])",
            "a = ROADS",
            "a = object()",
        ],
    ),
    "expect(a).equals(roads(nx.DiGraph))": (
        ["a = roads(nx.DiGraph)"],
        ["a = roads(nx.DiGraph).reverse()", "a = roads()"],
    ),
    "expect(a).equals(parallel(1, 2))": (["a = parallel(2, 1)"], ["a = parallel(1, 1)"]),
    "expect(a).equals(b)": (["a, b = roads(), roads()"], ["a, b = roads(), tangled()"]),
    "expect(f).behaves_like(lambda g: list(nx.bfs_edges(g, 3)), on=[tangled()])": (
        ["f = lambda g: nx.bfs_edges(g, 3)"],
        ["f = lambda g: nx.dfs_edges(g, 3)"],
    ),
    "expect(f).behaves_like(nx.complement, on=[tangled(), nx.grid_2d_graph(2, 2)])": (
        ["f = lambda g: nx.difference(nx.complete_graph(g), g)"],
        ["f = nx.complete_graph"],
    ),
    "expect(f).changing(nx.path_graph(3)).equals(nx.path_graph(2))": (
        ["f = lambda g: g.remove_node(2)"],
        ["f = lambda g: g.copy().remove_node(2)"],
    ),
    "expect(a).equals(['a', 'b', 'c'], any_order=True)": (
        ["a = nx.path_graph('cab').nodes"],
        ["a = roads().nodes", "a = dict.fromkeys('abc')"],
    ),
    "expect(a).equals(roads().nodes)": (["a = list('edcba')", "a = roads().nodes"], ["a = ['a']"]),
    "expect([km for *_, km in a.edges(data='km')]).close_to([1.5, 2 / 3, 4])": (
        ["a = roads()"],
        ["a = tangled()"],
    ),
    "expect(a.edges['a', 'b']['km']).equals(1.5)": (
        ["a = roads()"],
        ["a = roads(); a['a']['b']['km'] = 1"],
    ),
    "expect(a).equals([{1, 9}, {5, 6}], any_order=True)": (
        [
            "a = [[9, 1], [5, 6]]",
            "a = [(6, 5), {1, 9}]",
            "a = [nx.path_graph([9, 1]).nodes, {5, 6}]",
        ],
        ["a = [[9, 5], [1, 6]]", "a = [[9, 1, 1], [5, 6]]", "a = [1, 5]"],
    ),
    "expect(a).equals([0, 1, 2], also=[[0, 3, 2]])": (
        ["a = 0, 1, 2", "a = [0, 3, 2]"],
        ["a = [0, 2]"],
    ),
}


@pytest.mark.parametrize(("check", "answer", "is_right"), cases(WAYS))
def test_right_and_wrong_answers(check, answer, is_right):
    found = verdict(check, answer, DATA)
    assert found.outcome == ("passed" if is_right else "wrong"), found


def test_a_message_shows_the_graph_that_was_passed_in():
    found = verdict("expect(f).behaves_like(len, on=[nx.path_graph(3)])", "f = nx.Graph.size", DATA)
    assert found.message.startswith("`f(a Graph with 3 nodes and the edges [0, 1], [1, 2])` gives")


def test_the_audit_reads_equal_graphs_alike_and_tells_others_apart():
    def reading(*edges):
        return read({"g": nx.Graph(edges)}, ["g"], "")

    assert reading((1, 2), (2, 3)) == reading((3, 2), (2, 1)) != reading((1, 2), (1, 3))
    assert reading((1, 2, {"km": 1})) != reading((1, 2, {"km": 2}))


def sent(graph):
    return json.loads(json.dumps(Encoder(None, keeps_objects=False).encode(graph)))


def layout(graph):
    sides = [graph.adj, graph.pred] if graph.is_directed() else [graph.adj]
    rows = [[(node, list(side[node].items())) for node in graph] for side in sides]
    return type(graph), graph.graph, list(graph.nodes(data=True)), rows


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_copy_keeps_its_attributes_and_the_order_of_neighbours(kind):
    graph = kind(name="knots")
    graph.add_edges_from((7 * n % 11, n * n % 13, {"n": n}) for n in range(200))
    graph.add_node("alone", colour="red")
    assert layout(Decoder(None).decode(sent(graph))) == layout(graph)


@pytest.mark.parametrize("place", range(1, 10))
@pytest.mark.parametrize("part", [None, "text", ["list", [99]]])
def test_a_broken_graph_is_refused(place, part):
    data = sent(nx.path_graph(3))
    data[place] = part
    with pytest.raises(Malformed):
        Decoder(None).decode(data)


def test_a_graph_that_is_too_large_to_compare_keeps_its_methods(monkeypatch):
    monkeypatch.setattr("ottermark.checks.limits.ITEMS", 500)
    with pytest.raises(TooLarge):
        sent(nx.complete_graph(40))
    check = "expect(a).is_a(nx.Graph); expect(a.size()).equals(780)"
    assert verdict(check, "a = nx.complete_graph(40)", DATA).outcome == "passed"
