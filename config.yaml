# Each of these can also be given as `--config key=value`. docs/settings.md lists the deeper ones.

# test (minutes), demo (under an hour on a laptop) or paper (weeks on GPUs).
preset: demo

# ShapeNetCore, Objaverse, ABO, Toys4K, GSO or ModelNet as downloaded, or one folder of meshes per
# class. Empty: the built-in corpus.
meshes:

# A table that gives classes to the files under `meshes`. Empty: their folders or the data set's own.
labels:

# A published split file or folder, or a list of files. Empty: 70/10/20 by object id.
split:

# CIFAR-100, iNaturalist-2019, or train/ and test/ with a folder per class.
# Empty: the renders (demo), or a download of CIFAR-100 (paper).
images:

# A folder of photographs to go behind the renders. Empty: generated ones.
backgrounds:

# How many times each run is repeated. Empty: 3, but the demo gives all except its headline runs 1.
seeds:

# The output folder. Empty: results/<preset>.
results:
