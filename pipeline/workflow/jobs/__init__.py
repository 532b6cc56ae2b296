"""What the rules run. Each job is a function of the plan and of the file that it has to write."""

JOBS = {
    "corpus": "meshes:generate_corpus",
    "shard": "shards:build_shard",
    "objects": "meshes:list_objects",
    "backgrounds": "pictures:build_backgrounds",
    "images": "pictures:build_image_set",
    "cifar": "downloads:fetch_cifar",
    "weights": "downloads:fetch_weights",
    "train": "training:train",
    "evaluate": "training:evaluate",
    "analyse": "analyses:analyse",
    "scores": "results:tabulate",
    "figure": "results:draw",
    "report": "results:report",
}
"""Given as text, so that a job imports only its own libraries."""
