/* Stands in on Linux for the three functions of macOS that Ottermark calls. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int PyGILState_Ensure(void);
void PyGILState_Release(int);
void *PyImport_ImportModule(const char *);
void *PyObject_CallMethod(void *, const char *, const char *, ...);
void PyErr_Clear(void);

int sandbox_init_with_parameters(const char *profile, uint64_t flags, const char **parameters,
                                 const char **problem) {
    int state = PyGILState_Ensure();
    void *module = PyImport_ImportModule("sandbox");
    void *done = module ? PyObject_CallMethod(module, "enter", "sK", profile, parameters) : NULL;
    PyErr_Clear();
    PyGILState_Release(state);
    *problem = done && !flags ? NULL : "the profile is\nnot understood";
    return *problem ? -1 : 0;
}

struct proc_taskinfo {
    uint64_t virtual_size, resident_size, total_user, total_system, threads_user, threads_system;
    int32_t policy, faults, pageins, cow_faults, messages_sent, messages_received, syscalls_mach,
        syscalls_unix, csw, threadnum, numrunning, priority;
};

struct rusage_info_v0 {
    uint8_t uuid[16];
    uint64_t user_time, system_time, pkg_idle_wkups, interrupt_wkups, pageins, wired_size,
        resident_size, phys_footprint, proc_start_abstime, proc_exit_abstime;
};

static int read_about(int pid, const char *name, char text[1024]) {
    snprintf(text, 1024, "/proc/%d/%s", pid, name);
    FILE *file = fopen(text, "r");
    if (!file) return 0;
    int found = fgets(text, 1024, file) != NULL;
    fclose(file);
    return found;
}

int proc_pidinfo(int pid, int flavor, uint64_t unused, struct proc_taskinfo *info, int size) {
    char text[1024];
    if (flavor != 4 || size < (int)sizeof *info || !read_about(pid, "stat", text)) return 0;
    info->numrunning = strrchr(text, ')')[2] == 'R';
    return sizeof *info;
}

int proc_pid_rusage(int pid, int flavor, struct rusage_info_v0 *info) {
    char text[1024];
    unsigned long resident, shared;
    if (flavor != 0 || !read_about(pid, "statm", text)) return -1;
    sscanf(text, "%*u %lu %lu", &resident, &shared);
    info->phys_footprint = (resident - shared) * getpagesize();
    return 0;
}
