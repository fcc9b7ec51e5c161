"""Every setting of a network and of its training."""

from dataclasses import dataclass


def _check(settings: object, **ranges: tuple[float, float]) -> None:
    for name, (low, high) in ranges.items():
        if not low <= getattr(settings, name) <= high:
            raise ValueError(f"{name} must be from {low:g} to {high:g}")


@dataclass(frozen=True)
class Shape:
    fragments: int = 256  # The most for one molecule,
    formulas: int = 160  # and likewise.
    atom_width: int = 96
    atom_hidden: int = 192
    atom_layers: int = 4
    attention_heads: int = 0
    molecule_width: int = 256
    width: int = 96  # Of cuts, fragments and formulas.
    fragment_layers: int = 1
    formula_layers: int = 1
    relative_width: int = 8  # Of the messages between formulas; 0 for none.
    rival_width: int = 16  # Of what each formula hears of the strongest; 0 for none.
    cascade_width: int = 16  # Of the last step, on the m/z axis; 0 for none.
    fingerprint_rows: int = 4096
    fingerprint_share: float = 0.1
    dropout: float = 0.1
    fingerprint_dropout: float = 0.2
    # The rest suit a student, which has more to learn from than it can overfit.
    environment_rows: int = 0
    formula_rows: int = 0
    joint: bool = False  # The fingerprint and the fragments inform each other and are trained as one.

    def __post_init__(self) -> None:
        widths = dict.fromkeys(("atom_width", "atom_hidden", "molecule_width", "width"), (8, 2048))
        layers = dict.fromkeys(("atom_layers", "fragment_layers", "formula_layers"), (0, 16))
        shares = dict.fromkeys(("fingerprint_share", "dropout", "fingerprint_dropout"), (0, 0.9))
        _check(self, fragments=(1, 1024), formulas=(16, 512), **widths, **layers, **shares)
        _check(self, relative_width=(0, 256), cascade_width=(0, 256), fingerprint_rows=(64, 1 << 17))
        _check(self, attention_heads=(0, 64), rival_width=(0, 256))
        _check(self, environment_rows=(0, 1 << 17), formula_rows=(0, 1 << 17))


@dataclass(frozen=True)
class Stage:
    """How one network, or each of the teachers, is trained."""

    shape: Shape = Shape()
    epochs: int = 30
    batch_size: int = 64
    rate: float = 3e-3
    weight_decay: float = 0.2
    average: float = 0.25  # The weights are averaged over about this share of the steps so far.
    plain_weight: float = 1.5  # Of the plain cosine, against the cosine by which a library is searched.
    unscanned: float = 0.4  # How much a peak below a record's first counts against the prediction.
    loss_power: float = 0.3  # Below 1, records that cannot be fitted pull less.
    gas_repeats: int = 3  # Showings of a very small or inorganic molecule, for each of another.

    def __post_init__(self) -> None:
        _check(self, epochs=(1, 10_000), batch_size=(1, 4096), rate=(1e-6, 0.1), weight_decay=(0, 5))
        _check(self, gas_repeats=(1, 100))
        _check(self, average=(0.001, 1), plain_weight=(0, 100), unscanned=(0, 1), loss_power=(0.05, 2))


@dataclass(frozen=True)
class Plan:
    network: Stage = Stage()
    teacher: Stage = Stage()
    teachers: int = 0  # With any, the network also learns their spectra of unlabelled structures.
    analogues: int = 0  # Tries at inventing such structures, half from measured and half from unlabelled ones.
    silylated: int = 0  # Unlabelled compounds that are also shown as TMS derivatives, if they form any.
    measured_repeats: int = 2  # Showings of each measurement in an epoch of a network that has teachers.
    held_out: float = 0.1  # The share kept for the report and the confidence, rounded to one molecule in so many.
    fine_tuning: float = 0.03  # The share of the rate that a trained model goes on with.
    seed: int = 0

    def __post_init__(self) -> None:
        _check(self, teachers=(0, 24), analogues=(0, 10**7), measured_repeats=(0, 100), held_out=(0, 0.5))
        _check(self, silylated=(0, 10**7), fine_tuning=(0.001, 1), seed=(0, 2**31))
