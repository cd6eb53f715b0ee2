# The WebAssembly module, and its twin with scalar kernels that the benchmark compares it with.

set(kernel_flags -O3 -DNDEBUG -U_LIBCPP_HARDENING_MODE)
target_compile_options(kernels PRIVATE ${kernel_flags})

add_library(scalar_kernels OBJECT EXCLUDE_FROM_ALL ${kernel_sources})
target_compile_options(scalar_kernels PRIVATE
                       ${kernel_flags} -DTOMNN_SCALAR_KERNELS -mno-simd128 -fno-vectorize -fno-slp-vectorize)

# An engine compiles each function at its first call, which is much of a small model's time. So helpers are not inlined
# into their only caller, here or by Binaryen, and those that do not run are not compiled.
add_library(graph_code OBJECT ${graph_sources})
target_compile_options(graph_code PRIVATE ${with_std_headers} -Oz -finline-hint-functions)
add_dependencies(graph_code generated)
compile_by_part(graph_code)

file(GLOB binding_sources CONFIGURE_DEPENDS wasm/bindings/*.cpp)
add_library(bindings OBJECT ${binding_sources})
target_compile_options(bindings PRIVATE ${with_std_headers})
add_dependencies(bindings generated)

# The host compiles and instantiates the module itself, so the glue needs none of Node's loaders. The stack comes
# first in memory so that overflowing it traps.
add_link_options(
  -O2 -fwasm-exceptions -lembind -Wno-version-check --no-entry
  -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web -sINCOMING_MODULE_JS_API=instantiateWasm,locateFile,printErr
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB -Wl,--stack-first
  -Wl,--wrap=emscripten_resize_heap
  -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0 -sTEXTDECODER=2
  -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=30)

function(add_module target kernels)
  add_executable(${target} ${ARGN} $<TARGET_OBJECTS:bindings> $<TARGET_OBJECTS:core> $<TARGET_OBJECTS:${kernels}>
                 $<TARGET_OBJECTS:graph_code>)
  set_target_properties(${target} PROPERTIES SUFFIX .mjs)
endfunction()

add_module(tomnn kernels)
target_link_options(tomnn PRIVATE --emit-tsd tomnn.d.mts)
add_module(tomnn-scalar scalar_kernels EXCLUDE_FROM_ALL)
