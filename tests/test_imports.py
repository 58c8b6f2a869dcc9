from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those only for types, count too."""
    graph = grimp.build_graph("oddsmith", cache_dir=None)
    # Built-in games are written as users write theirs, against the public names.
    modules = [name for name in graph.modules if not name.startswith("oddsmith.games.")]
    imports = {name: graph.find_modules_directly_imported_by(name) for name in modules}
    order = list(TopologicalSorter(imports).static_order())  # this raises for a circle
    assert order.index("oddsmith.model.game") < order.index("oddsmith.api")
