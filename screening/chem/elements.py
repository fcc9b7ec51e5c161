"""What graph perception needs of the periodic table, by atomic number."""

import numpy as np

SYMBOLS = (  # noqa: SIM905
    "* H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr "
    "Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu "
    "Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr "
    "Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og"
).split()

# Zero outside the main groups.
OUTER_ELECTRONS = np.zeros(len(SYMBOLS), np.int64)
OUTER_ELECTRONS[1:3] = 1, 2
for _alkali_metal, _noble_gas in (3, 10), (11, 18), (19, 36), (37, 54), (55, 86):
    OUTER_ELECTRONS[_alkali_metal : _alkali_metal + 2] = 1, 2
    OUTER_ELECTRONS[_noble_gas - 5 : _noble_gas + 1] = range(3, 9)

# The usual valences run from the lowest to the highest in steps of two.
LOWEST_VALENCE = np.minimum(OUTER_ELECTRONS, 8 - OUTER_ELECTRONS)
LOWEST_VALENCE[2] = 0
HIGHEST_VALENCE = LOWEST_VALENCE.copy()
HIGHEST_VALENCE[[15, 33, 51, 53]] = 5
HIGHEST_VALENCE[[16, 34, 52, 54]] = 6
