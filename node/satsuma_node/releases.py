"""What each runtime that a chain has run said of itself, kept so that later releases can say it again."""

from satsuma_node.chain import Chain
from satsuma_node.database import Database, Table
from satsuma_pallets.frame.api import ApiError, RuntimeApi
from satsuma_pallets.frame.version import RuntimeVersion
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.types import U32, Record


class Description(Record):
    version: RuntimeVersion
    metadata: list[tuple[U32, bytes]]


def remember_runtime(database: Database, api: RuntimeApi) -> None:
    code, row = api.runtime_version.code, encode(Description(api.runtime_version, [*api.formats.items()]))
    if database.get(Table.RUNTIMES, code) != row:
        database.write({Table.RUNTIMES: {code: row}})


def api_at(chain: Chain, number: int) -> RuntimeApi:
    """Describes the runtime that followed a block. Whatever it executes runs by this release's rules."""
    code = chain.code(number)
    row = chain.database.get(Table.RUNTIMES, code)
    if row is None:
        raise ApiError(f"this node has never run {code.decode()}")
    described = decode(Description, row)
    return RuntimeApi(chain.executive, described.version, dict(described.metadata))
