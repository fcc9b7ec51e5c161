from screening.search.structures import NO_STRUCTURE, structure_keys


def test_stereoisomers_share_a_key_and_labelled_standards_do_not():
    d_alanine, l_alanine, sarcosine, toluene, toluene_d8, unknown = structure_keys(
        [
            "QNAYBMKLOCPYGJ-UWTATZPHSA-N",
            "QNAYBMKLOCPYGJ-REOHCLBHSA-N",
            "FSYKKLYZXJSNPZ-UHFFFAOYSA-N",
            "YXFVVABEGXRONW-UHFFFAOYSA-N",
            "YXFVVABEGXRONW-JGUCLWPXSA-N",
            None,
        ],
        [89.0477, 89.0477, 89.0477, 92.0626, 100.1128, float("nan")],
    )
    assert d_alanine == l_alanine != sarcosine
    assert toluene != toluene_d8
    assert unknown == NO_STRUCTURE
