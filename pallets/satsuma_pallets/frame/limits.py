"""What fits in a block. Weight is counted in gas, for pallets and the EVM alike."""

from enum import IntEnum

from satsuma_pallets.primitives.types import U32, Compact64, Record

MAX_BLOCK_WEIGHT = 80_000_000
MAX_CALL_WEIGHT = 75_000_000
BASE_EXTRINSIC_WEIGHT = 5_000
MAX_BLOCK_BYTES = 5 << 20
MAX_EXTRINSIC_BYTES = 4 << 20

PICOSECONDS_PER_GAS = 25_000


class WireWeight(Record, path="sp_weights::weight_v2::Weight"):
    """A weight as Substrate's clients read it."""

    ref_time: Compact64
    proof_size: Compact64 = 0

    @classmethod
    def of(cls, gas: int) -> "WireWeight":
        return cls(gas * PICOSECONDS_PER_GAS)


class DispatchClass(IntEnum):
    """Inherents are mandatory, and all else is normal."""

    Normal = 0
    Operational = 1
    Mandatory = 2


class ClassWeights(Record, path="frame_system::limits::WeightsPerClass"):
    base_extrinsic: WireWeight
    max_extrinsic: WireWeight | None
    max_total: WireWeight | None
    reserved: WireWeight | None


class WeightsByClass(Record, path="frame_support::dispatch::PerDispatchClass"):
    normal: ClassWeights
    operational: ClassWeights
    mandatory: ClassWeights


class BlockWeights(Record, path="frame_system::limits::BlockWeights"):
    base_block: WireWeight
    max_block: WireWeight
    per_class: WeightsByClass


class LengthsByClass(Record, path="frame_support::dispatch::PerDispatchClass"):
    normal: U32
    operational: U32
    mandatory: U32


class BlockLength(Record, path="frame_system::limits::BlockLength"):
    max: LengthsByClass


_EACH_CLASS = ClassWeights(
    base_extrinsic=WireWeight.of(BASE_EXTRINSIC_WEIGHT),
    max_extrinsic=WireWeight.of(MAX_CALL_WEIGHT),
    max_total=WireWeight.of(MAX_BLOCK_WEIGHT),
    reserved=None,
)
BLOCK_WEIGHTS = BlockWeights(
    WireWeight.of(0), WireWeight.of(MAX_BLOCK_WEIGHT), WeightsByClass(_EACH_CLASS, _EACH_CLASS, _EACH_CLASS)
)
BLOCK_LENGTH = BlockLength(LengthsByClass(MAX_BLOCK_BYTES, MAX_BLOCK_BYTES, MAX_BLOCK_BYTES))
