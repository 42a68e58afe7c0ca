"""Turns a GPU's bitcode into a shared library for this machine, which runtime/ can load and run.

Address spaces are left alone: on x86_64 they are all the same memory.
"""

import re
import subprocess

KERNEL_CONVENTION = r"\b(?:amdgpu|ptx)_kernel "
EDITS = [
    (r"^target .*", ""),
    (KERNEL_CONVENTION, ""),
    (r'"target-(?:cpu|features)"="[^"]*"', ""),
    (r' syncscope\("[^"]*"\)', ""),
    (r"\bimmarg\b", ""),
    # What the code does not define comes from another library: runtime/.
    (r"^declare( !dbg !\d+)? (?:hidden|protected|dso_local) ", r"declare\1 "),
]


def without_intrinsics(ir: str) -> str:
    """Calls the C function amdgcn_s_barrier in place of llvm.amdgcn.s.barrier, and so on."""
    return re.sub(
        r"@llvm\.((?:amdgcn|nvvm)[\w.]+)", lambda name: "@" + name[1].replace(".", "_"), ir
    )


def launcher(kernel: str, parameters: str) -> str:
    """Defines KERNEL.launch, which takes a pointer to each argument, as hipLaunchKernel does."""
    body, arguments = [], []
    for i, parameter in enumerate(re.findall(r"(?:\((?:[^()]|\([^()]*\))*\)|[^,(])+", parameters)):
        kind = re.findall(r"ptr addrspace\(\d+\)|\S+", parameter)[0]
        body += [f"%at{i} = getelementptr ptr, ptr %all, i32 {i}"]
        if "byref" in parameter:
            body += [f"%value{i} = load {kind}, ptr %at{i}"]
        else:
            body += [f"%to{i} = load ptr, ptr %at{i}", f"%value{i} = load {kind}, ptr %to{i}"]
        arguments.append(f"{kind} %value{i}")
    body += [f"call void @{kernel}({', '.join(arguments)})", "ret void"]
    return "\n".join([f"define void @{kernel}.launch(ptr %all) {{", *body, "}\n"])


def retarget(bitcode: str, library: str) -> None:
    # A GPU's va_list is not the host's, so variadic functions are lowered by the GPU's rules.
    lower = ["-passes=expand-variadics", "-expand-variadics-override=lowering"]
    ir = subprocess.check_output(["opt", "-S", *lower, bitcode], text=True)
    kernels = re.findall(rf"^define .*{KERNEL_CONVENTION}void @(\w+)\((.*)\) .*#\d", ir, re.M)
    for pattern, replacement in EDITS:
        ir = re.sub(pattern, replacement, ir, flags=re.M)
    ir = without_intrinsics(ir) + "".join(launcher(*kernel) for kernel in kernels)
    command = "clang -w -shared -fPIC -fuse-ld=lld -Wl,-Bsymbolic -x ir - -o".split()
    subprocess.run([*command, library], input=ir, text=True, check=True)
