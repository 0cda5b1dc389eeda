"""Files → interactions → splits. Owns ids, signs, downloads and the cache."""
