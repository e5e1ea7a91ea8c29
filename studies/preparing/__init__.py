"""From a study file to a launched study: photos, protection, measurement and design."""
