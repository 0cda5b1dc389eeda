from recsys.models.editkg.model import EditKG

__all__ = ["EditKG"]
