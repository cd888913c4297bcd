import { cpuQuota, freeAddressSpace } from "../../src/common/linux.js";

const from = (files) => (path) => files[path] ?? "";

test.each([
  ["no control groups", {}, Number.POSITIVE_INFINITY],
  ["no quota", { "/proc/self/cgroup": "0::/\n", "/sys/fs/cgroup/cpu.max": "max 100000\n" }, Number.POSITIVE_INFINITY],
  ["a container", { "/proc/self/cgroup": "0::/\n", "/sys/fs/cgroup/cpu.max": "150000 100000\n" }, 1.5],
  [
    "a quota further up",
    {
      "/proc/self/cgroup": "0::/a/b\n",
      "/sys/fs/cgroup/a/cpu.max": "200000 100000\n",
      "/sys/fs/cgroup/a/b/cpu.max": "800000 100000\n",
    },
    2,
  ],
  [
    "version 1",
    {
      "/proc/self/cgroup": "5:cpuset:/docker/x\n4:cpu,cpuacct:/docker/x\n",
      "/sys/fs/cgroup/cpu/cpu.cfs_quota_us": "300000\n",
      "/sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
      "/sys/fs/cgroup/cpu/docker/cpu.cfs_quota_us": "-1\n",
      "/sys/fs/cgroup/cpu/docker/cpu.cfs_period_us": "100000\n",
    },
    3,
  ],
])("the CPU quota under %s", (_, files, cores) => {
  expect(cpuQuota(from(files))).toBe(cores);
});

test("the free address space is the limit less what is in use", () => {
  const limits = (size) => `Max address space         ${size}            unlimited            bytes\n`;
  const free = (size) =>
    freeAddressSpace(from({ "/proc/self/limits": limits(size), "/proc/self/status": "VmSize:\t    1000 kB\n" }));
  expect([free("unlimited"), free(2_024_000)]).toEqual([Number.POSITIVE_INFINITY, 1_000_000]);
});
