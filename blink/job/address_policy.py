"""The network addresses that a job allows."""

from blink.job.model import Job
from blink.links.addresses import AddressPolicy
from blink.links.urls import host_of, resolve


def address_policy(job: Job) -> AddressPolicy:
    """Return the policy that a job sets. The hosts to which it remaps links are allowed too."""
    staging = [host_of(resolve(remap.to_prefix) or "") for remap in job.link_check.remap]
    return AddressPolicy([*job.link_check.allow_addresses, *filter(None, staging)])
