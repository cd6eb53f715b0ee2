# Configured by scripts/build.mjs, which installs the toolchain and names the variant.
cmake_minimum_required(VERSION 3.28)
project(tomnn CXX)

set(TOMNN_VARIANT dev CACHE STRING "dev, asan, wasm, or tidy for the linter")
set(TOMNN_TOOLS "" CACHE PATH "The prefix that holds flatc, ccache and the C++ libraries")

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(cmake/compiler.cmake)
include(cmake/generated.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS native/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS native/kernels/*.cpp)
list(REMOVE_ITEM core_sources ${kernel_sources} ${PROJECT_SOURCE_DIR}/native/api/main.cpp)
if(EMSCRIPTEN)
  list(FILTER core_sources EXCLUDE REGEX "/native/vfs/(posix|zlib)[^/]*$")
  # What builds and rewrites graphs is compiled for the least size, and what loops over weights is not.
  set(graph_sources ${core_sources})
  set(graph_folders "import|ops/(builders|expansions)|mnn/(code|llm|lower|ops|precision|target)")
  list(FILTER graph_sources INCLUDE REGEX "/native/(${graph_folders}|passes/simplify|api/(view|repair|llm))/")
  list(FILTER graph_sources EXCLUDE REGEX "/(tensor_types|minifloat|stored_matrix|calibration)\\.cpp$")
  list(REMOVE_ITEM core_sources ${graph_sources})
endif()

precompiled_header(with_std_headers "${standard_headers}")
add_library(core OBJECT ${core_sources})
target_compile_options(core PRIVATE ${with_std_headers})
add_dependencies(core generated)
compile_by_part(core)
# Otherwise the FlexBuffers reader needs a part of FlatBuffers that is not in its headers.
set_source_files_properties(native/import/tflite/flex_map.cpp PROPERTIES COMPILE_DEFINITIONS FLATBUFFERS_LOCALE_INDEPENDENT=0)

add_library(kernels OBJECT ${kernel_sources})

if(EMSCRIPTEN)
  include(cmake/wasm.cmake)
else()
  include(cmake/native.cmake)
endif()
