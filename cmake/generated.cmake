# The headers that are made at build time, from schema/ and from Node's Unicode data.

set(generated_dir ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
include_directories(SYSTEM ${generated_dir})

foreach(name options reports)
  set(header ${generated_dir}/${name}.generated.hpp)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${TOMNN_TOOLS}/bin/node ${PROJECT_SOURCE_DIR}/scripts/generate-header.mjs ${name} ${header}
    DEPENDS schema/${name}.json scripts/generate-header.mjs scripts/lib/${name}.mjs
    VERBATIM)
  list(APPEND generated_headers ${header})
endforeach()

set(header ${generated_dir}/unicode.generated.hpp)
add_custom_command(
  OUTPUT ${header}
  COMMAND ${TOMNN_TOOLS}/bin/node ${PROJECT_SOURCE_DIR}/scripts/generate-unicode.mjs ${header}
  DEPENDS scripts/generate-unicode.mjs
  VERBATIM)
list(APPEND generated_headers ${header})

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
