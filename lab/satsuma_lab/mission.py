"""A mission: a folder with `mission.toml` and a brief."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from satsuma_agents.charter import ClaimContract
from satsuma_agents.tables import first_problem
from satsuma_lab.commands import Mistake
from satsuma_lab.units import parse_amount, parse_duration_s
from satsuma_runtime import BadValue, abi

FILE_NAME = "mission.toml"
SHIPPED = Path(__file__).with_name("missions")
MAX_FILE_BYTES = 256 << 10

Amount = Annotated[int, BeforeValidator(parse_amount), Field(lt=2**100)]
Seconds = Annotated[int, BeforeValidator(parse_duration_s), Field(lt=2**32)]
Count = Annotated[int, Field(strict=True, ge=1, lt=2**32)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9-]{0,47}$")]
ContractName = Annotated[str, Field(pattern=r"^[a-z0-9-]+\.[A-Za-z0-9_-]+$")]
"""A claim, a dot, then one of its contracts."""
Bound = Annotated[int, Field(strict=True, ge=0, lt=2**256)] | str | None
"""A number as the view returns it, or an amount of a token, such as `"1,000 tUSD"`."""


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Governance(Table):
    voting_blocks: Annotated[Count, Field(ge=5, le=1_000_000)]
    delay: Annotated[Seconds, Field(le=30 * 86_400)]


class Treasury(Table):
    compute: Count
    max_budget: Count


class Token(Table):
    name: Name
    contract: str
    description: str
    issue: Literal["mint", "wrap"]
    """Whether genesis gets it by minting, or by depositing tangerine's own token."""
    treasury: Amount
    caps: dict[str, Amount] = {}


class Component(Table):
    name: Name
    summary: str
    interface: str
    requires: list[str] = []
    provides: dict[str, list[ClaimContract]]
    existing: str | None = None
    """A folder of code to take over, laid out as a blueprint."""


class Measure(Table):
    name: Name
    description: Annotated[str, Field(max_length=500)]
    contract: ContractName
    view: str
    least: Bound = None
    most: Bound = None


class Market(Table):
    router: ContractName
    quote: Name
    base: Name
    price: Annotated[Amount, Field(gt=0)]
    depth: Annotated[Amount, Field(gt=0)]
    swing_bps: Annotated[int, Field(strict=True, ge=0, le=5_000)]
    providers: Annotated[Count, Field(le=16)]
    traders: Annotated[Count, Field(le=16)]


class Position(Table):
    books: ContractName
    account: ContractName
    share: Name
    """The key result that the result measures again, from real balances at the pool's own price."""


class Mission(Table):
    format: Literal[1]
    name: Name
    objective: Annotated[str, Field(min_length=1, max_length=500)]
    brief: str
    scenario: str
    deadline: Seconds
    governance: Governance
    treasury: Treasury
    tokens: Annotated[list[Token], Field(max_length=8)]
    components: Annotated[list[Component], Field(max_length=16)]
    key_results: Annotated[list[Measure], Field(min_length=1, max_length=16)]
    ceilings: Annotated[list[Measure], Field(max_length=16)] = []
    market: Market
    position: Position

    def bound(self, written: int | str | None) -> int | None:
        if not isinstance(written, str):
            return written
        amount, _, token = written.strip().rpartition(" ")
        if token not in [each.name for each in self.tokens]:
            raise ValueError(f'{written!r} is neither a number nor an amount such as "1,000 tUSD"')
        return parse_amount(amount)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        claims = {name: held for each in self.components for name, held in each.provides.items()}
        contracts = {f"{name}.{each.name}": each for name, held in claims.items() for each in held}
        tokens = [token.name for token in self.tokens]
        _require_among("market.quote", self.market.quote, tokens)
        _require_among("market.base", self.market.base, [t for t in tokens if t != self.market.quote])
        for key, name, kind in (
            ("market.router", self.market.router, ("tangerine", "IUniswapV2Router")),
            ("position.books", self.position.books, ("satsuma", "IMandate")),
            ("position.account", self.position.account, ("tangerine", "IRemoteAccount")),
        ):
            _require_among(
                key, name, [n for n, each in contracts.items() if (each.chain, each.interface) == kind]
            )
        _require_among("position.share", self.position.share, [each.name for each in self.key_results])
        for token in self.tokens:
            for claim in token.caps:
                _require_among(f"tokens.{token.name}.caps", claim, list(claims))
        at_home = [name for name, each in contracts.items() if each.chain == "satsuma"]
        self._check_measures("key_results", self.key_results, list(contracts))
        self._check_measures("ceilings", self.ceilings, at_home)
        return self

    def _check_measures(self, table: str, measures: list[Measure], contracts: list[str]) -> None:
        for index, measure in enumerate(measures):
            key = f"{table}.{measure.name}"
            if measure.name in [each.name for each in measures[:index]]:
                raise ValueError(f"{key}: the name is used twice")
            _require_among(f"{key}.contract", measure.contract, contracts)
            try:
                abi.encode_call(measure.view)
                least, most = self.bound(measure.least), self.bound(measure.most)
            except (BadValue, ValueError) as error:
                raise ValueError(f"{key}: {error}") from None
            if least is None and most is None:
                raise ValueError(f"{key}: give `least`, `most` or both")
            if least is not None and most is not None and least > most:
                raise ValueError(f"{key}: `least` is above `most`")


def _require_among(key: str, name: str, known: list[str]) -> None:
    if name not in known:
        raise ValueError(f"{key}: {name!r} is not one of {', '.join(known)}")


def find_mission(name_or_folder: str) -> Path:
    """A shipped mission by its name, or else a folder."""
    shipped = {folder.parent.name: folder.parent for folder in sorted(SHIPPED.glob(f"*/{FILE_NAME}"))}
    folder = shipped.get(name_or_folder, Path(name_or_folder))
    if folder.name == FILE_NAME:
        folder = folder.parent
    if not (folder / FILE_NAME).is_file():
        raise Mistake(
            f"there is no mission {name_or_folder!r}: name a folder that holds {FILE_NAME}, "
            f"or one of {', '.join(shipped)}"
        )
    return folder


def load_mission(folder: Path) -> Mission:
    path = folder / FILE_NAME
    try:
        return Mission.model_validate(tomllib.loads(_read(path), parse_float=Decimal))
    except (ValueError, RecursionError) as error:
        raise Mistake(f"{path}: {first_problem(error)}") from None


def load_brief(folder: Path, mission: Mission) -> str:
    path = folder / mission.brief
    if not path.resolve().is_relative_to(folder.resolve()):
        raise Mistake(f"{folder / FILE_NAME}: brief: name a file inside the mission's folder")
    return _read(path)


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Mistake(f"{path} is over the limit of {MAX_FILE_BYTES >> 10} KiB: shorten it")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise Mistake(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Mistake(f"{path} is not UTF-8: save it as UTF-8") from None
