from pipeline.store.single_files import read_cloud as read_cloud
from pipeline.store.single_files import read_surface as read_surface
from pipeline.store.single_files import write_shape as write_shape
from pipeline.store.single_files import write_views as write_views
