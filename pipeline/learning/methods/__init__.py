"""The continual-learning methods that a run can name."""

from pipeline.learning.methods.agem import AveragedGEM
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.methods.bic import BiasCorrection
from pipeline.learning.methods.der import DarkExperienceReplay
from pipeline.learning.methods.e2eil import EndToEnd
from pipeline.learning.methods.er import ExperienceReplay
from pipeline.learning.methods.ewc import OnlineEWC
from pipeline.learning.methods.icarl import ICaRL
from pipeline.learning.methods.lwf import LearningWithoutForgetting
from pipeline.learning.methods.mas import MemoryAwareSynapses
from pipeline.learning.methods.nearest_mean import NearestMean
from pipeline.learning.methods.replay import GDumb, GSmart, WithExemplars
from pipeline.learning.methods.si import SynapticIntelligence
from pipeline.learning.methods.yass import Yass
from pipeline.registry import Registry

_BUILT_IN: dict[str, type[FineTuning]] = {
    "fine-tuning": FineTuning,
    "exemplars": WithExemplars,
    "gsmart": GSmart,
    "gdumb": GDumb,
    "er": ExperienceReplay,
    "der++": DarkExperienceReplay,
    "agem": AveragedGEM,
    "ewc": OnlineEWC,
    "si": SynapticIntelligence,
    "mas": MemoryAwareSynapses,
    "lwf": LearningWithoutForgetting,
    "yass": Yass,
    "icarl": ICaRL,
    "e2eil": EndToEnd,
    "bic": BiasCorrection,
    "nearest-mean": NearestMean,
}
METHODS = Registry(FineTuning, _BUILT_IN)
