# For `--sdm conda`: the pinned packages, and Blender's system libraries without root.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip
  - libgl
  - libxkbcommon
  - xorg-libice
  - xorg-libsm
  - xorg-libx11
  - xorg-libxext
  - xorg-libxfixes
  - xorg-libxi
  - xorg-libxrender
