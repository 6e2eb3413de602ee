import asyncio

from ebbtide_operator.kube.queueing import WorkQueue


def serve(work, story):
    async def main():
        queue = WorkQueue(work, first_retry_seconds=0.001)
        serving = asyncio.create_task(queue.serve(concurrency=4))
        try:
            await asyncio.wait_for(story(queue), 30)
        finally:
            serving.cancel()

    asyncio.run(main())


def test_requests_during_a_pass_merge_into_one_more_and_hold_up_no_other_key():
    begun, may_end = asyncio.Queue(), asyncio.Semaphore(0)

    async def work(key):
        begun.put_nowait(key)
        if key == "slow":
            await may_end.acquire()

    async def story(queue):
        queue.add("slow")
        assert await begun.get() == "slow"
        for key in ("slow", "slow", "other"):
            queue.add(key)
        assert await begun.get() == "other"
        may_end.release()
        assert await begun.get() == "slow"
        may_end.release()
        for key in ("next", "last"):
            queue.add(key)
            assert await begun.get() == key

    serve(work, story)


def test_key_comes_again_after_a_failure_and_when_it_asks_to():
    outcomes, finished = [OSError("down"), 0.001, None], asyncio.Event()

    async def work(key):
        outcome = outcomes.pop(0)
        if isinstance(outcome, Exception):
            raise outcome
        if outcome is None:
            finished.set()
        return outcome

    async def story(queue):
        queue.add("job")
        await finished.wait()

    serve(work, story)
    assert outcomes == []
