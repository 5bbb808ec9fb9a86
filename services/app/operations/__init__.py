"""The operations that the gateway serves and the client calls, by name. They know no server."""

from scorekeeper.services.app.operations import approvals, policies, reads, writes

OPERATIONS = {
    each.handler.__name__: each
    for each in (*writes.OPERATIONS, *reads.OPERATIONS, *approvals.OPERATIONS, *policies.OPERATIONS)
}
