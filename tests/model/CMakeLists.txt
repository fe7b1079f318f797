set(model ${PROJECT_SOURCE_DIR}/src/analyze/model)
gct_test(object_map test_object_map.c ${model}/extents.c ${model}/object_map.c)
