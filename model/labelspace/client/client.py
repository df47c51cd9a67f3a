"""The service as a whole: its spaces and datasets, and fitting."""

from pathlib import Path
from typing import Any, Self

from labelspace.api import ProjectLike, read_project
from labelspace.client.connection import Connection
from labelspace.client.remote_space import RemoteSpace
from labelspace.client.uploads import RemoteDataset, upload
from labelspace.config.documents import validate
from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import InputError, NotFoundError, suggest
from labelspace.space.manifest import Method


def connect(url: str, key: str | None = None, *, progress: bool = True) -> "Client":
    """A client of the service at `url`. `key` is its LABELSPACE_API_KEY, if it has one."""
    connection = Connection(url, key, progress)
    try:
        connection.request("GET", "spaces", limit=1)  # a wrong address or key shows at once
    except BaseException:
        connection.close()
        raise
    return Client(connection)


class Client:
    """A connection to a service, from `connect`. It is also a context manager."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __repr__(self) -> str:
        return f"<Client of {self._connection.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()

    def spaces(self) -> list[str]:
        """Every version, as `name@3`."""
        return [f"{each['name']}@{each['version']}" for each in self._connection.items("spaces")]

    def space(self, name: str) -> RemoteSpace:
        """`name@3`, or `name` for what is now its newest usable version."""
        return RemoteSpace(self._connection, name)

    def dataset(self, name: str) -> RemoteDataset:
        """A stored dataset, by its id or by a name that only one has."""
        every = self._connection.items("datasets")
        current = [each for each in every if not each["replaced_by"]]
        found = [e for e in every if e["id"] == name] or [e for e in current if e["name"] == name]
        if not found:
            names = dict.fromkeys(each["name"] for each in current)
            raise NotFoundError(f"There is no dataset {name!r}. {suggest(name, names)}")
        if found[1:]:
            ids = ", ".join(each["id"] for each in found)
            raise InputError(f"Several datasets are named {name!r}. Give an id: {ids}.")
        return RemoteDataset._of(found[0])

    def upload(
        self,
        data: Any,
        name: str | None = None,
        *,
        extends: RemoteDataset | None = None,
        replaces: RemoteDataset | None = None,
        **reader: Any,
    ) -> RemoteDataset:
        """Store a dataset: a new one, more rows of `extends`, or one in place of `replaces`."""
        options = validate(ReaderOptions, reader, "The options")
        old = {key: e.id for key, e in (("extends", extends), ("replaces", replaces)) if e}
        return upload(self._connection, data, name, options, None, **old)

    def fit(
        self,
        project: ProjectLike,
        *,
        seed: int = 0,
        method: Method = "default",
        keep_leaks: bool = False,
    ) -> RemoteSpace:
        """As `labelspace.fit`, on the service. The project's datasets are uploaded first."""
        checked, held = read_project(project)
        datasets = []
        for index, spec in enumerate(checked.datasets):
            if index in held or spec.path:
                data = held.get(index, spec.path)
                sent = upload(self._connection, data, spec.name, spec.options, checked.modality)
                reading = sent._request()
            else:
                reading = {"dataset": spec.dataset, **spec.given()}
            datasets.append({"name": spec.name, "taxonomy": spec.taxonomy, **reading})
        body = checked.model_dump(mode="json", exclude_unset=True) | {"datasets": datasets}
        asked = {"seed": seed, "method": method, "keep_leaks": keep_leaks}
        job = self._connection.request("POST", "spaces", body, **asked)
        return RemoteSpace._fitted(self._connection, job)

    def import_space(self, path: str | Path, name: str | None = None) -> RemoteSpace:
        """Store an exported zip as a new version."""
        if not Path(path).is_file():
            raise InputError(f"{path} is no file. Give the zip that `export` wrote.")
        stored = self._connection.request("POST", "imports", Path(path), name=name)
        return self.space(f"{stored['name']}@{stored['version']}")
