vpu_folder(USES vpu::support PRIVATE yaml-cpp OPTIMISE 1)

# The program looks for its Python package beside itself.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/sim/python ${PROJECT_BINARY_DIR}/python SYMBOLIC)
