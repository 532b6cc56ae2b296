"""The numbers that ground truth, meshing and scoring must agree on."""

#: The signed distance at which the surface lies. Above 0, so that a sheet has a thickness.
SURFACE_LEVEL = 0.003

#: The side of the cube, centred on the origin, in which predictions are meshed.
MESHING_BOX = 1.7

#: F-score thresholds, in percent of the side of the unit cube.
THRESHOLDS = (0.5, 1, 2, 5, 10, 20)

#: The axes of ShapeNetCore.v1, whose models face +x where those of v2 face -z. Both have y up.
SHAPENET_V1 = "shapenet-v1"
