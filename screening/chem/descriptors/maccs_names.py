"""What each MACCS key asks, in words. Column 0 is key 1."""

LEGEND = "A is any atom but H, Q any but C and H, X a halogen; ~ is any bond."

# Ten keys to a paragraph.
_NAMES = """
isotope; element 104; Ge, As, Se or a heavier relative; actinide; Sc, Ti, Y, Zr or Hf; lanthanide;
metal of groups 5 to 7; 4-ring with a heteroatom; metal of groups 8 to 10; alkaline earth metal;

4-ring; metal of groups 11 and 12; O~N(~C)~C; S-S; C with three O; 3-ring with a heteroatom; C≡C; B or a heavier
relative; 7-ring; Si;

C=C(~Q)~Q; 3-ring; N~C(~O)~O, as in carbamates; N-O; C with three N; ring C=C at a ring fusion; I; Q~CH2~Q; P;
Q with three C and another atom;

halogen on a heteroatom; C~S~N; N~S; CH2=A; alkali metal; S in a ring; N~C(~O)~N, as in ureas; N~C(~C)~N;
S with three O; S-O;

C≡N; F; QH~A~QH; uncommon element; C=C~N; Br; S~A~N; Q with three O; formal charge; C=C(~C)~C;

C~S~O; N~N; QH~A~A~A~QH; QH~A~A~QH; O~S~O; O~N(~O)~C, as in nitro groups; O in a ring; Q~S~Q;
S on an aromatic ring; S=O;

S with three neighbours; two rings joined by a bond; N=O; S on a ring; aromatic C~N; C with three C and another atom;
Q~S; QH~QH; Q~QH; Q~N~Q;

N~O; O~A~A~O; S=A; CH3~A~CH3; substituted ring N; C=C(~A)~A; N~A~N; C=N; N~A~A~N; N~A~A~A~N;

S on a branch point; A~CH2~QH; 5-ring with a heteroatom; NH2; N with three C; Q between two CH2 or CH3;
halogen on a ring; S; O~A~A~A~O; QH~A~A~CH2~A;

QH~A~A~A~CH2~A; O~C(~N)~C, as in amides; CH3 on a heteroatom; Q~N; N~A~A~O; 5-ring; N~A~A~A~O;
6-ring with a heteroatom; C=C; A~CH2~N;

ring of 8 to 14 atoms; Q~O; Cl; QH~A~CH2~A; ring fusion; atom with three heteroatoms; halogen on a branch point;
CH3~A~A~A~CH2~A; A~CH2~O; N~C~O;

N~A~CH2~A; atom with four neighbours; O on an aromatic ring; ethyl; CH3~A~CH2~A; CH3~A~A~CH2~A; N~A~O;
over one A~CH2~CH2~A; N=A; over one ring heteroatom;

N in a ring; N with three neighbours; O~C~O; Q~Q; over one aromatic ring; O in a chain; over one O on a ring;
A~CH2~A~A~A~CH2~A; A~CH2~A~A~CH2~A; over one Q~Q;

over one QH; O~A~CH2~A; N on a ring; halogen; N on an aromatic ring; over one O=A; heterocycle; over one Q~CH2~A; OH;
over three O;

over two CH3; over one N; O on a ring; ortho substituents; over one 6-ring; over two O; A~CH2~CH2~A;
Q with three neighbours; over one CH3; substituents on neighbouring ring atoms;

NH; O~C(~C)~C; Q~CH2~A; C=O; CH2 in a chain; N on a branch point; C-O; C-N; over one O; CH3;

N; aromatic; 6-ring; O; ring; several fragments
"""
NAMES = tuple(" ".join(name.split()) for name in _NAMES.split(";"))
