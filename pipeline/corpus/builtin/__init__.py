"""A generated corpus of toy objects in ShapeNetCore.v2's layout, so that no download is needed."""

# Part of every fingerprint that depends on this corpus: raise it when any object changes.
VERSION = 1

# Small presets take the first few, so those differ most.
SYNSETS: tuple[str, ...] = (
    "03001627",  # chair
    "02691156",  # airplane
    "04379243",  # table
    "02958343",  # car
    "03636649",  # lamp
    "04256520",  # sofa
    "02828884",  # bench
    "02933112",  # cabinet
    "03211117",  # display
    "04530566",  # watercraft
    "04090263",  # rifle
    "03691459",  # loudspeaker
    "03797390",  # mug
    "02876657",  # bottle
    "03467517",  # guitar
    "02808440",  # bathtub
)
