def test_the_selftest_passes_and_tells_the_missing_queue_from_a_fault(new_spark_shop):
    shop = new_spark_shop()
    reply = shop.gate("selftest")
    others = {step["name"]: step["outcome"] for step in reply.json["steps"] if step["outcome"] != "pass"}
    assert (reply.code, others) == (0, {"repair": "lacks"}), reply.out
    assert (shop.sql("show databases"), shop.tables()) == ([("default",)], set())
