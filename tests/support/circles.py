"""A contract for import-linter: no file imports itself by way of others.

Its own `acyclic_siblings` would pass a circle through a package's `__init__.py`.
"""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class NoCircle(Contract):
    def check(self, graph, verbose):
        imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            _, circle = error.args
            return ContractCheck(kept=False, metadata={"circle": circle[::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(check.metadata["circle"]))
