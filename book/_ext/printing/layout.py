"""Arrange the assembled doctree as a book that has the same numbers as the site."""

import re
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_exercise.nodes import is_exercise_node, solution_node
from sphinx_proof.nodes import proof_node

from .markup import build_environment, build_raw, escape_latex


def replace_with_box(
    node: nodes.Element, environment: str, heading: list[nodes.Node]
) -> nodes.container:
    """Replace an admonition by ``environment``, with ``heading`` run into its text."""
    content: list[nodes.Node] = []
    for child in node.children:
        # The extensions wrap the content in a section, which has no title.
        if isinstance(child, nodes.section):
            content.extend(child.children)
        elif not isinstance(child, nodes.title):
            content.append(child)
    box = build_environment(environment, *content)
    visible = [child for child in content if not isinstance(child, nodes.Invisible)]
    # Inside the first paragraph, a page break cannot separate the anchor from the text.
    heading = [nodes.target(ids=node["ids"]), *heading]
    if visible and isinstance(visible[0], nodes.paragraph):
        visible[0][:0] = heading
    else:
        box.insert(0, nodes.paragraph("", "", *heading))
    node.parent.replace(node, box)
    return box


def build_heading(name: str, title: list[nodes.Node]) -> list[nodes.Node]:
    title = [node.deepcopy() for node in title]
    return [build_raw(rf"\runin{{{name}}}{{"), *title, build_raw("}")]


def pop_subtitle(section: nodes.section) -> str:
    """Remove the italic line below the book's title, and return it as LaTeX."""
    paragraph = section.next_node(nodes.paragraph)
    if len(paragraph) > 1 or not isinstance(paragraph[0], nodes.emphasis):
        return ""
    paragraph.parent.remove(paragraph)
    return escape_latex(paragraph.astext().rstrip("."))


def is_back_matter(page: nodes.Element) -> bool:
    return any(page.next_node(kind) for kind in (addnodes.glossary, nodes.citation))


class ArrangeBook(SphinxPostTransform):
    """Order the pages, box the statements and move the solutions to an appendix."""

    default_priority = 700  # after references are resolved, before citations are moved

    def run(self, **kwargs: Any) -> None:
        pages = {}
        for page in list(self.document.findall(addnodes.start_of_file)):
            page.parent.remove(page)
            pages[page["docname"]] = page
        root_name = self.config.root_doc
        preface = addnodes.start_of_file("", *self.document.children, docname=root_name)

        solutions = []
        for page in [preface, *pages.values()]:
            self.assign_site_numbers(page)
            self.convert_statements(page)
            solutions.extend(self.extract_solutions(page))
        self.document[:] = list(self.iter_book_nodes(preface, pages, solutions))

    def assign_site_numbers(self, page: nodes.Element) -> None:
        """Set ``site_number``, since LaTeX would renumber whatever has been moved."""
        numbers = {
            node_id: ".".join(map(str, number))
            for by_id in self.env.toc_fignumbers.get(page["docname"], {}).values()
            for node_id, number in by_id.items()
        }
        for node in page.findall(nodes.Element):
            matches = (numbers[i] for i in node["ids"] if i in numbers)
            node["site_number"] = next(matches, "")

    def convert_statements(self, page: nodes.Element) -> None:
        """Convert every admonition but the exercises and solutions."""
        for node in list(page.findall(nodes.Admonition)):
            # A proof_node only wraps the admonition that holds the proof.
            if is_exercise_node(node) or isinstance(node, (solution_node, proof_node)):
                continue
            if "realtype" in node:  # a definition, theorem, lemma, ...
                name = f"{node['realtype'].title()} {node['site_number']}".strip()
                environment = "definition" if name.startswith("Def") else "result"
                replace_with_box(node, environment, build_heading(name, node[0][:]))
            elif "proof" in node["classes"]:
                text = node.next_node(nodes.Text)
                text.parent.replace(text, nodes.Text(text.removeprefix("Proof. ")))
                node["ids"] = [i for i in node["ids"] if i != "proof"]  # not unique
                replace_with_box(node, "proof", [])
            else:
                has_title = isinstance(node[0], nodes.title)
                title = node[0][:] if has_title else [nodes.Text(node.tagname.title())]
                heading = build_heading("", [nodes.strong("", "", *title)])
                replace_with_box(node, "aside", heading)

    def extract_solutions(self, page: nodes.Element) -> list[nodes.Node]:
        """Convert the exercises, and return their solutions under the page's title."""
        solutions = {node["target_label"]: node for node in page.findall(solution_node)}
        boxes = []
        for exercise in list(page.findall(is_exercise_node)):
            label = exercise["label"]
            name = f"Exercise {exercise['site_number']}".strip()
            title = exercise[0][1:]  # the first child is the word "Exercise"
            # sphinx-exercise's references point at this label.
            anchor = build_raw(rf"\phantomsection\label{{exercise:{label}}}")
            box = replace_with_box(
                exercise, "exercise", [anchor, *build_heading(name, title)]
            )
            if label not in solutions:
                continue
            pointer = build_raw(rf"\solutionpage{{solution:{label}}}")
            (box[-1] if isinstance(box[-1], nodes.paragraph) else box).append(pointer)

            if not exercise["site_number"]:
                name += rf" on p.~\pageref{{exercise:{label}}}"
            anchor = build_raw(rf"\phantomsection\label{{solution:{label}}}")
            box = replace_with_box(
                solutions[label], "solution", [anchor, *build_heading(name, title)]
            )
            box.parent.remove(box)
            boxes.append(box)
        if not boxes:
            return []
        docname = page["docname"]
        page_title = escape_latex(self.env.titles[docname].astext())
        heading = build_raw(rf"\solutionsto{{{docname}::doc}}{{{page_title}}}")
        # Labels and links are qualified by the enclosing start_of_file's docname.
        return [addnodes.start_of_file("", heading, *boxes, docname=docname)]

    def iter_book_nodes(
        self,
        preface: nodes.Element,
        pages: dict[str, nodes.Element],
        solutions: list[nodes.Node],
    ) -> Iterator[nodes.Node]:
        """Yield the front matter, parts, appendices and back matter, in order."""
        root = self.env.get_doctree(self.config.root_doc)
        parts = list(root.findall(addnodes.toctree))
        numbered = [index for index, part in enumerate(parts) if part["numbered"]]

        def get_pages(toctrees: list[addnodes.toctree]) -> list[nodes.Element]:
            return [pages[name] for part in toctrees for name in part["includefiles"]]

        section = preface.next_node(nodes.section)
        section[0][:] = [nodes.Text("Preface")]
        yield build_raw(rf"\frontpages{{{pop_subtitle(section)}}}")
        yield preface
        yield from get_pages(parts[: numbered[0]])

        yield build_raw(r"\mainmatter")
        for part in parts[numbered[0] : numbered[-1] + 1]:
            title = re.sub(r"^[IVX]+\. ", "", part["caption"])  # LaTeX numbers parts
            yield build_raw(rf"\part{{{escape_latex(title)}}}")
            yield from get_pages([part])

        last_pages = get_pages(parts[numbered[-1] + 1 :])
        yield build_raw(r"\appendices")
        yield from (page for page in last_pages if not is_back_matter(page))
        yield build_raw(r"\chapter{Solutions to the exercises}")
        yield from solutions
        yield build_raw(r"\backmatter")
        yield from (page for page in last_pages if is_back_matter(page))
