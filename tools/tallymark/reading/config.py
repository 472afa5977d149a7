"""tallymark.yaml."""

import posixpath

from tallymark.git.tree import Tree
from tallymark.model.addresses import is_fetchable, without_credentials
from tallymark.model.document import Source
from tallymark.model.findings import Place, Refusal
from tallymark.model.layout import SETTINGS
from tallymark.model.options import MODES, Config, Mode, seconds
from tallymark.model.wording import did_you_mean
from tallymark.reading.files import strict_text
from tallymark.reading.yamltext import Node, Pair, read_yaml

_ENFORCED = ("format", "entries", "exclude", "repositories", "timeout", "append-only")
_RESERVED = ("watch", "fields", "accept", "disclosure", "agents")


def read_config(tree: Tree) -> Config:
    tree.admit(SETTINGS)
    if SETTINGS not in tree.files:
        if "tallymark.yml" in tree.files:
            raise Refusal("tallymark.yml is not read", f"rename it to {SETTINGS}", Place("tallymark.yml"))
        return Config()
    return _Settings(Source(SETTINGS, strict_text(SETTINGS, tree.read(tree.locate(SETTINGS))))).config()


def inside_repository(path: str, place: Place | None = None) -> str:
    """A path of the entries, in git's form."""
    normal = posixpath.normpath(path.replace("\\", "/").lstrip("/"))
    if normal.split("/")[0] in (".", ".."):
        raise Refusal(f"the entries `{path}` are not a file or folder inside the repository", "name one that is", place)
    return normal


def _items(node: Node | None) -> list[Node]:
    return [] if node is None else node.value if isinstance(node.value, list) else [node]


def _in_words(node: Node) -> str:
    if isinstance(node.value, dict):
        return ", ".join(f"{key}: {_in_words(pair.node)}" for key, pair in sorted(node.value.items()))
    return node.value if isinstance(node.value, str) else ", ".join(map(_in_words, node.value))


class _Settings:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._pairs = self._mapping(SETTINGS, read_yaml(source))

    def config(self) -> Config:
        if (node := self._node("format")) and self._text("format", node) != "1":
            hint = "upgrade tallymark, or write `format: 1`"
            raise Refusal(f"this version reads format 1, not `{node.value}`", hint, self._place(node))
        known = _ENFORCED + _RESERVED
        for key, pair in self._pairs.items():
            if key not in known:
                place, hint = self._source.place(pair.key.start), f"the keys are {', '.join(_ENFORCED)}"
                raise Refusal(f"unknown key `{key}`{did_you_mean(key, known)}", hint, place)
        timeout, accept = self._node("timeout"), self._node("accept")
        return Config(
            entries={inside_repository(path, place): place for path, place in self._list("entries")},
            exclude=tuple(pattern for pattern, _ in self._list("exclude")),
            repositories=self._repositories(),
            timeout=seconds(self._text("timeout", timeout), self._place(timeout)) if timeout else Config.timeout,
            append_only=self._mode(),
            accept=tuple(_in_words(item) for item in _items(accept)),
            unenforced={
                key: self._source.place(pair.key.start)
                for key, pair in self._pairs.items()
                if key in _RESERVED and self._node(key) and pair.node.value != "off"
            },
        )

    def _mode(self) -> Mode:
        node = self._node("append-only")
        for mode in MODES:
            if node and node.value == mode:
                return mode
        if node:
            raise Refusal("`append-only` is not ids, text or off", "write one of them", self._place(node))
        return Config.append_only

    def _node(self, key: str) -> Node | None:
        node = self._pairs[key].node if key in self._pairs else None
        return node if node and node.value and node.value not in ("~", "null") else None

    def _place(self, node: Node) -> Place:
        return self._source.place(node.span.start)

    def _text(self, name: str, node: Node) -> str:
        if not isinstance(node.value, str) or not node.value:
            raise Refusal(f"`{name}` needs a plain value here", "write one word, number or path", self._place(node))
        return node.value

    def _mapping(self, name: str, node: Node) -> dict[str, Pair]:
        if node.value and not isinstance(node.value, dict):
            raise Refusal(f"`{name}` needs keys with values", "write lines of `key: value`", self._place(node))
        return node.value if isinstance(node.value, dict) else {}

    def _list(self, key: str) -> list[tuple[str, Place]]:
        return [(self._text(key, item), self._place(item)) for item in _items(self._node(key))]

    def _repositories(self) -> dict[str, str]:
        node, addresses = self._node("repositories"), {}
        for name, pair in self._mapping("repositories", node).items() if node else ():
            addresses[name] = self._text(name, pair.node)
            if not is_fetchable(addresses[name]):
                message = f"`{without_credentials(addresses[name])}` is no https, ssh or file address"
                raise Refusal(message, "give the address that `git clone` takes", self._place(pair.node))
        return addresses
