# The headers that are made from schema/ at build time.

set(generated_dir ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
include_directories(SYSTEM ${generated_dir})

set(generated_headers ${generated_dir}/options.generated.hpp)
add_custom_command(
  OUTPUT ${generated_headers}
  COMMAND ${TOMNN_TOOLS}/bin/node ${PROJECT_SOURCE_DIR}/scripts/generate-options.mjs ${generated_headers}
  DEPENDS schema/options.json scripts/generate-options.mjs scripts/lib/options.mjs
  VERBATIM)

file(GLOB schemas CONFIGURE_DEPENDS schema/*.fbs)
file(GLOB_RECURSE schema_parts CONFIGURE_DEPENDS schema/*.fbs)
foreach(schema ${schemas})
  cmake_path(GET schema STEM name)
  set(headers ${generated_dir}/${name}_generated.h ${generated_dir}/${name}_bfbs_generated.h)
  add_custom_command(
    OUTPUT ${headers}
    COMMAND ${TOMNN_TOOLS}/bin/flatc --cpp --gen-all --bfbs-gen-embed --bfbs-builtins --no-warnings
            -o ${generated_dir} ${schema}
    DEPENDS ${schema_parts}
    VERBATIM)
  list(APPEND generated_headers ${headers})
endforeach()

add_custom_target(generated DEPENDS ${generated_headers})
