"""How a record is laid out in each format that is written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """A record's lines, then its peaks. "{field}" stands for a value; without one, the line is left out."""

    lines: tuple[str, ...]
    peak: tuple[str, str, str] = ("", " ", "\n")  # before, between and after m/z and intensity
    end: str = "\n"


MSP = Layout(
    (
        "Name: {name}",
        "DB#: {id}",
        "Formula: {formula}",
        "MW: {nominal_mass}",
        "ExactMass: {exact_mass}",
        "InChIKey: {inchikey}",
        "SMILES: {smiles}",
        "RI: {retention_index}",
        "Comments: {comment}",
        "Num Peaks: {num_peaks}",
    )
)
# AMDIS tells records apart by CASNO, and has no fields for structures.
MSL = Layout(
    (
        "NAME: {name}",
        "FORM: {formula}",
        "CASNO: {id}",
        "RI: {retention_index}",
        "COMMENT: {tagged_comment}",
        "NUM PEAKS: {num_peaks}",
    ),
    peak=("(", " ", ")\n"),
)
MGF = Layout(
    (
        "BEGIN IONS",
        "TITLE={name}",
        "NAME={name}",
        "SPECTRUMID={id}",
        "FORMULA={formula}",
        "MW={nominal_mass}",
        "EXACTMASS={exact_mass}",
        "INCHIKEY={inchikey}",
        "SMILES={smiles}",
        "RI={retention_index}",
        "COMMENT={comment}",
    ),
    end="END IONS\n\n",
)
JCAMP = Layout(
    (
        "##TITLE={name}",
        "##JCAMP-DX=4.24",
        "##DATA TYPE=MASS SPECTRUM",
        "##ORIGIN=ms-screening",
        "##OWNER=",
        "##MOLFORM={formula}",
        "##MW={nominal_mass}",
        "##$ID={id}",
        "##$EXACT MASS={exact_mass}",
        "##$INCHIKEY={inchikey}",
        "##$SMILES={smiles}",
        "##$RETENTION INDEX={retention_index}",
        "##$COMMENT={comment}",
        "##XUNITS=M/Z",
        "##YUNITS=RELATIVE ABUNDANCE",
        "##NPOINTS={num_peaks}",
        "##PEAK TABLE=(XY..XY)",
    ),
    peak=("", ",", "\n"),
    end="##END=\n",
)
LAYOUTS = {".msp": MSP, ".msl": MSL, ".mgf": MGF, ".jdx": JCAMP, ".dx": JCAMP, ".jcamp": JCAMP}
SPECTRUM_FORMATS = tuple(LAYOUTS)
