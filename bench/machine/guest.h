/* Tells a virtual machine by its firmware's names, for CPUs that have no CPUID to ask. */
#ifndef MACHINE_GUEST_H
#define MACHINE_GUEST_H

/* The hypervisor, "none", or NULL if unknown; the caller frees it. `root` is "" but in tests. */
char *guest_hypervisor(const char *root);

#endif
