"""Every member name that the C++ looks up in a `Value` is one that a model has.

A `Value` reads a member that is not there as empty, so a misspelt name would go unnoticed. This
reads the sources, and so covers each branch whether or not a test takes it.
"""

import re
from collections import defaultdict
from pathlib import Path

import pytest

API = Path(__file__).parents[2] / "api"
SOURCES = {path: re.sub(r"(?m)^\s*//.*", "", path.read_text()) for path in API.rglob("*.[ch]pp")}
METHOD = r"(?:\.|->)(?:find|set|setDefault|take|itemsOf|child)\(\s*"
WORD = r'"([\w-]+)"'


class Models:
    """What the tables of `Field`s declare."""

    def __init__(self):
        self.tables = {
            path: text for path, text in SOURCES.items() if re.search(r"modelOf\b", text)
        }
        text = "".join(self.tables.values())
        self._definitions = defaultdict(str)
        for name, body in re.findall(r"constexpr (?:array|auto|Field) (\w+)([^;]*);", text):
            self._definitions[name] += body
        self.names = self._names_in(text, follow=False)
        self.members = defaultdict(set)
        for name, table in re.findall(rf"object\({WORD}, (\w+)\)", text):
            self.members[name] |= self._names_in(self._definitions[table])
        self.choices = defaultdict(set)
        for name, words in re.findall(rf'choice\({WORD}, "(.*?)"', text):
            self.choices[name] |= set(words.split("|"))

    def _names_in(self, code, follow=True, seen=frozenset()):
        names = set(re.findall(rf"(?<![.\w])\w+\({WORD}", code))
        if follow:
            # Tables and fields that it includes, but not the tables of the objects in it.
            rest = re.sub(r'object\("\w*", \w+\)|".*?"', "", code)
            for part in set(re.findall(r"\w+", rest)) & self._definitions.keys() - seen:
                names |= self._names_in(self._definitions[part], seen=seen | {part})
        return names


MODELS = Models()


def names_through_variables(code):
    """For a look-up by a variable, the literals where it is declared, or where it is passed."""
    for found in re.finditer(r"(?:const char\*|string_view) (\w+)\b", code):
        variable = found[1]
        scope = code[found.end() :].partition("\n}\n")[0]
        if not re.search(rf"[\w)\]]\[{variable}\]|{METHOD}{variable}[,)]", scope):
            continue
        start = max(code.rfind(end, 0, found.start()) for end in (";", "{\n", "}\n"))
        statement = re.match(r"[^;]*?(?:;|\{\n)", code[start + 1 :]).group()
        if function := re.match(r"\s*(?:[\w:<>&*]+ )+(\w+)\(", statement):
            calls = re.findall(rf"\b{function[1]}\(([^;]*);", code)
            statement = re.sub(r'key\(".*?"\)', "", "".join(calls))
        yield from re.findall(WORD, statement) or [f"(whatever {variable} holds)"]


def mistakes_in(code):
    names = re.findall(rf"(?:\[|{METHOD}|name\(\) [=!]= ){WORD}", code)
    yield from (n for n in [*names, *names_through_variables(code)] if n not in MODELS.names)
    step = rf"(?:\[|{METHOD}){WORD}[\])]"
    for owner, name in re.findall(rf"(?={step}\s*(?:\[|{METHOD}){WORD})", code):
        if name in MODELS.names and name not in MODELS.members[owner]:
            yield f"{owner}.{name}"
    for name, word in re.findall(rf'{step}\.text\(\) [=!]= "(.*?)"', code):
        if name in MODELS.choices and word not in MODELS.choices[name]:
            yield f"{name} = {word}"


def test_readers_look_up_only_what_a_model_has():
    readers = {
        path: code
        for path, code in SOURCES.items()
        if re.search(r"\bValue\b[^>]|fromDocument|readBody", code) and path.parent.name != "model"
    }

    assert {"task_input.cpp", "pool_output.cpp", "clusters.cpp"} <= {path.name for path in readers}
    assert [(path.name, name) for path in readers for name in mistakes_in(readers[path])] == []


def test_bodies_take_only_what_a_model_has():
    bodies = re.findall(r"Body \w+\{([^;]*);", "".join(MODELS.tables.values()))
    names = {name for text in re.findall(r'"(.*?)"', "".join(bodies)) for name in text.split("|")}

    assert "startTask" in names
    assert names - {""} <= MODELS.names


@pytest.mark.parametrize(
    ("code", "mistake"),
    [
        ('task["comandLine"].text();', "comandLine"),
        ('task["dependsOn"]["taskIDs"];', "taskIDs"),
        ('task["dependsOn"]["commandLine"];', "dependsOn.commandLine"),
        ('pool->take("vmsize");', "vmsize"),
        ('machine["nodeAgentSkuId"];', "nodeAgentSkuId"),
        ('policy["nodeFillType"].text() == "pack";', "nodeFillType = pack"),
        ('for (const char* part : {"offer", "skew"}) {\n  image[part];', "skew"),
        ('void f(const char* part) {\n  image[part];\n}\nf("skew");', "skew"),
    ],
)
def test_a_misspelt_name_is_found(code, mistake):
    assert list(mistakes_in(code)) == [mistake]
