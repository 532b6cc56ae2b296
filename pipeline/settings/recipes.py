"""How large each family of networks is, and how it is trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic import model_validator as validator

from pipeline.settings.section import Section

Optimiser = Literal["adam", "sgd", "muon"]


class ResNetSize(Section):
    """An image encoder. The defaults make a ResNet-18."""

    input_size: int = Field(default=224, ge=16)
    """Side of the image that the network sees, in pixels."""
    width: PositiveInt = 64
    """Channels of the first stage. Each later stage doubles them."""
    blocks: tuple[PositiveInt, ...] = Field(default=(2, 2, 2, 2), min_length=1)
    """Residual blocks in each stage."""
    stem: Literal["imagenet"] | Annotated[int, Field(ge=1, le=8)] = "imagenet"
    """The usual 7 x 7 convolution and pooling, or the stride of one cheaper convolution."""
    grid: PositiveInt = 1
    """The last feature map is averaged onto this many cells a side."""
    initialisation: Literal["kaiming", "uniform"] = "kaiming"
    """Of random convolutions: torchvision's, or torch's own default, which is smaller."""
    weights: str | None = None
    """A pretrained timm model: a Hugging Face name, or a file. Empty means random weights."""
    architecture: str | None = None
    """A timm model to use in place of the ResNet. Pretrained weights usually name their own."""
    frozen: bool = False
    """Whether the encoder keeps the weights that it starts with."""


RESNET18 = ResNetSize(weights="timm/resnet18.tv_in1k")
RESNET34 = ResNetSize(blocks=(3, 4, 6, 3), weights="timm/resnet34.tv_in1k")


class Recipe(Section):
    """What the training loop needs to know."""

    optimiser: Optimiser = "adam"
    """Adam's and Muon's state is carried across exposures. SGD's momentum starts anew in each."""
    learning_rate: PositiveFloat = 1e-4
    """The peak, if it decays."""
    decay: Literal["none", "cosine"] = "none"
    """`cosine` warms up and then decays to zero within each exposure."""
    weight_decay: NonNegativeFloat = 0
    """L2 penalty on all weights."""
    epochs: PositiveInt = 500
    """Passes over an exposure's training items."""
    min_steps: NonNegativeInt = 0
    """Small exposures are repeated until they fill this many steps."""
    steps: PositiveInt | None = None
    """Steps of a whole run, shared equally by its exposures, in place of any other duration."""
    batch_size: int = Field(default=64, ge=2)
    """Items in one step."""
    scored: Literal["last", "best"] = "last"
    """Score the weights that the next exposure starts from, or the best on validation."""
    exposures_per_job: PositiveInt = 1
    """Consecutive exposures that share a job. It changes no result."""


class FieldRecipe(Recipe):
    """A network that gives an SDF or an occupancy at query points."""

    scored: Literal["last", "best"] = "best"
    """Score the weights that the next exposure starts from, or the best by IoU on validation."""
    code: PositiveInt = 256
    """Length of the encoder's output."""
    width: PositiveInt = 256
    """Channels of the decoder."""
    blocks: PositiveInt = 5
    """Residual blocks of the decoder, and of PointNet where there is one."""
    waves: NonNegativeInt = 0
    """Plane waves whose sine and cosine join a query's coordinates. Small decoders gain detail."""
    near_weight: PositiveFloat = 4
    """Weight of the SDF loss within 0.01 of the surface. A large one makes small networks bloat."""
    summed_loss: bool = True
    """Whether Adam sees the SDF loss summed over the queries. Its epsilon then damps no layer."""
    queries: PositiveInt = 2048
    """SDF samples per object and step."""


class ViewRecipe(FieldRecipe):
    """SDFNet and OccNet from one view."""

    encoder: ResNetSize = ResNetSize()
    """The image encoder."""
    background_depth: PositiveFloat = 10
    """The depth that a 2.5D input shows where there is no object."""
    turns: bool = False
    """Train on quarter turns and mirror images of each view too, which helps a small dataset."""


class PixelRecipe(FieldRecipe):
    """PixelSDF, our own pixel-aligned model: see [PixelSDF](pixelsdf.md)."""

    encoder: ResNetSize = ResNetSize(input_size=256, stem=2)
    """The image encoder, which is the first half of a U-Net."""
    turns: bool = True
    """Train on quarter turns and mirror images of each view too."""
    mirror_planes: int = Field(default=3, ge=0, le=4)
    """Planes of symmetry that are sought in a 2.5D input, to complete its hidden side."""
    code: int = Field(default=64, ge=2)
    """Features at each pixel."""
    width: PositiveInt = 128
    """Channels of the decoder."""
    blocks: PositiveInt = 3
    """Residual layers of the decoder."""
    queries: PositiveInt = 16_384
    """SDF samples that are read per object and step, if it has so many."""
    trained_share: float = Field(default=0.125, gt=0, le=1)
    """The share of those that is trained on. Samples in line with the object are preferred."""
    near_weight: PositiveFloat = 3
    """Weight of the SDF loss within 0.015 of the surface."""
    summed_loss: bool = False
    """Whether Adam sees the SDF loss summed over the queries."""
    scored: Literal["last", "best"] = "last"
    """Score the weights that the next exposure starts from, or the best by IoU on validation."""
    optimiser: Optimiser = "muon"
    """As for the other networks."""
    learning_rate: PositiveFloat = 0.002
    """The peak, if it decays."""
    decay: Literal["none", "cosine"] = "cosine"
    """As for the other networks."""
    epochs: PositiveInt = 100
    """Passes over an exposure's training objects."""


class CloudRecipe(FieldRecipe):
    """SDFNet, OccNet and the autoencoder from a point cloud."""

    code: PositiveInt = 512
    """Channels of PointNet, and the length of its output."""
    width: PositiveInt = 512
    """Channels of the decoder. The autoencoder's layers have 1, 2 and 2 times as many."""
    cloud: PositiveInt = 2048
    """Points in the input, and in the autoencoder's output."""


class PlaneRecipe(CloudRecipe):
    """ConvSDFNet and ConvOccNet."""

    plane: PositiveInt = 64
    """Cells a side of the xz feature plane."""
    side: PositiveFloat = 1.1
    """Of the plane. Points beyond it fall into its outer cells; 1.75 covers any pose."""
    align_corners: bool = True
    """Whether queries take the plane to end at its outer cells' centres, and not at their edges."""
    initialisation: Literal["xavier", "uniform"] = "xavier"
    """Of the U-Net's convolutions. `uniform` is torch's default."""
    levels: PositiveInt = 5
    """Levels of the U-Net."""
    filters: PositiveInt = 64
    """Channels of the U-Net's first level."""

    @validator(mode="after")
    def _plane_halves(self) -> Self:
        if self.plane % 2 ** (self.levels - 1):
            raise ValueError(f"{self.levels} levels cannot halve a plane of {self.plane} cells")
        return self


class MapRecipe(Recipe):
    """U-ResNet18, which predicts depth, normals or silhouettes."""

    encoder: ResNetSize = RESNET18
    """The image encoder, which the decoders mirror."""
    augmented: bool = False
    """Shift each training view, mirror half of them and shuffle its colours, which helps a small
    dataset."""
    epochs: PositiveInt = 100
    """Passes over an exposure's training objects."""


class AutoencoderRecipe(Recipe):
    """The image autoencoder."""

    input_size: Annotated[int, Field(ge=16, multiple_of=16)] = 32
    """Side of the image, in pixels."""
    channels: PositiveInt = 16
    """Channels of every layer."""
    kernel: Annotated[int, Field(ge=2, multiple_of=2)] = 2
    """Side of the transposed convolutions' kernels."""
    augmentation: Literal["none", "crops"] = "none"
    """`crops` shifts each training image by up to 4 pixels, and mirrors half of them."""
    epochs: PositiveInt = 250
    """Passes over an exposure's training images."""
    batch_size: int = Field(default=200, ge=2)
    """Images in one step."""
    exposures_per_job: PositiveInt = 100
    """Consecutive exposures that share a job. It changes no result."""


class ClassifierRecipe(Recipe):
    """Image classifiers, whatever their method."""

    encoder: ResNetSize = RESNET34
    """The image encoder."""
    head_bias: bool = False
    """Whether the last layer has a bias."""
    augmentation: Literal["e2e", "mild"] = "e2e"
    """Crops and mirror images; with strong changes of brightness or contrast, or slight ones."""
    optimiser: Optimiser = "sgd"
    """As for the other networks. SGD has momentum 0.9."""
    learning_rate: PositiveFloat = 0.002
    """The peak, if it decays. E2EIL's balanced epochs use half of it."""
    weight_decay: NonNegativeFloat = 1e-5
    """L2 penalty on all weights."""
    epochs: PositiveInt = 5
    """Passes over an exposure's training images."""
    batch_size: int = Field(default=200, ge=2)
    """Images in one step."""
    gdumb_steps: PositiveInt = 500
    """GDumb starts anew in each exposure, so it takes at least this many steps."""
    exposures_per_job: PositiveInt = 100
    """Consecutive exposures that share a job. It changes no result."""
